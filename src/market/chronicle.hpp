// What one commit did in one group, told order by order.
#pragma once

#include "protocol/feed.hpp"
#include "protocol/state.hpp"

namespace sunbook {

// Where the engine keeps an order. A native client may use the same place again, once its order has gone.
struct OrderPlace {
  SessionId session;
  OrderId id;
  auto operator<=>(const OrderPlace&) const = default;
};

constexpr u64 key_of(OrderPlace place) { return u64{place.session.value} << 32U | place.id.value; }

struct OrderInfo {
  u64 number{};  // among all of the group's orders, from 1
  AccountId account;
  OrderPlace place;
  BookId book;
  OrderFlags flags;
  Ticks price;
  Lots total;
  Lots filled;
  Lots open;
  u64 turnover{};  // ticks times lots, over its fills
  Cause ending{};  // why it went out. `none` if it is open or filled, or went in a gap of the log.
  u64 created_us{};
  u64 updated_us{};

  bool operator==(const OrderInfo&) const = default;
};

SUNBOOK_ENUM(OrderStep, entered, filled, amended, ended)

struct Fill {
  u64 trade{};
  Ticks price;
  Lots lots;
  Cause part{};
  Amount fee;
};

struct Execution {
  OrderStep step{};
  OrderInfo order;  // after it
  Fill fill;
};

// An auction's buys and sells are paired off in priority, so that it too is a run of these.
struct Print {
  BookId book;
  u64 number{};  // within its book, from 1
  u64 time_us{};
  Ticks price;
  Lots lots;
  std::optional<Side> taker;  // none in an auction
  u64 buy_order{};
  u64 sell_order{};
};

// What became of a message, and the executions that it caused, other accounts' among them.
struct Answer {
  SessionId session;
  Message message;
  Reason reason{};
  u32 first{};
  u32 end{};
};

struct Transfer {
  u64 time_us{};
  AccountId account;
  AssetId asset;
  Amount amount;
  bool is_credit{};
};

// One side of a fill that a chain has reversed. The order keeps its filled quantity.
struct Reversal {
  u64 time_us{};
  AccountId account;
  OrderPlace place;
  Record record;
};

struct Listings {
  std::vector<AssetRow> assets;
  std::vector<BookRow> books;
};

struct Chronicle {
  Height height;
  Epoch epoch;
  u64 time_us{};
  u64 last_order{};
  // It is no commit, and gives the whole state: every listing, balance and open session, and the feed's
  // books.
  bool is_start{};
  // Commits before that start were never seen. Its executions only bring the open orders up to date.
  bool follows_gap{};

  std::optional<Listings> listings;  // if any has changed
  std::vector<Execution> executions;
  std::vector<Answer> answers;
  std::vector<Print> prints;
  std::vector<Transfer> transfers;
  std::vector<Reversal> busts;
  std::vector<FeedEvent> feed;
  std::vector<BalanceRow> balances;  // of all that may have changed, by account
  std::vector<SessionRow> sessions;  // that opened or closed
  std::vector<NameRow> accounts;     // that are new
};

}  // namespace sunbook
