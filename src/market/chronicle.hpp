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

  // It may have filled, or been cancelled.
  [[nodiscard]] bool ended_in_gap() const { return open.zero() && ending == Cause::none && filled != total; }
  bool operator==(const OrderInfo&) const = default;
};

// No chronicle has `busted`: a gateway makes those from its busts. The order keeps its filled quantity.
SUNBOOK_ENUM(OrderStep, entered, filled, amended, ended, busted)

// Of an execution, among all the chronicles.
struct ExecutionId {
  Height height;
  u32 index{};
};

struct Fill {
  u64 trade{};
  Ticks price;
  Lots lots;
  Cause part{};
  Amount fee;
  ExecutionId told;  // only ever in the history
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
  bool busted{};              // only ever in the history
};

// What became of a message, and the executions that it caused, other accounts' among them.
struct Answer {
  SessionId session;
  Message message;
  Reason reason{};
  u32 first{};
  u32 end{};
};

// On a chain both sides of a trade pay at once. They are paid later, or paid back if it is busted.
SUNBOOK_ENUM(TransferCause, credit, debit, trade, fee, bust)

struct Transfer {
  u64 time_us{};
  AccountId account;
  AssetId asset;
  Amount amount;
  TransferCause cause{};
  BookId book;  // and the trade, if it is about one
  u64 trade{};
};

// A trade that a chain has reversed.
struct Reversal {
  u64 time_us{};
  u64 trade{};  // 0 if it was made in a part of the log that was never seen
  HoldRow hold;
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
