// A group's state, and the small steps that every rule is made of.
#pragma once

#include <functional>
#include <map>

#include "protocol/directive.hpp"
#include "reference/book.hpp"

namespace sunbook::reference {

struct State {
  Limits limits;
  GroupRow group;
  std::map<AssetId, AssetRow> assets;
  std::map<BookId, Book> books;
  std::map<AccountId, AccountRow> accounts;
  std::map<u32, SessionRow> sessions;  // by slot; a slot that was never taken is missing
  // Available and reserved together. The reserve is not kept: it is added up from the orders when needed, so
  // it cannot drift from them.
  std::map<std::pair<AccountId, AssetId>, Amount> holdings;
  // In chain mode. What a hold will pay is in nobody's holdings.
  std::optional<EscrowRow> escrow;
  std::map<SessionId, PledgeRow> pledges;
  std::map<AccountId, Amount> dues;
  std::vector<HoldRow> holds;
  chain::Output output;

  std::vector<Event> events;  // of the entry being applied

  // Null if there is none.
  SessionRow* open_session(SessionId id);
  Order* find_order(SessionId session, OrderId id);

  // Copies of the orders that pass the test: book by book, buys and then sells, in priority.
  [[nodiscard]] std::vector<Order> orders_where(const std::function<bool(const Order&)>& test) const;
  [[nodiscard]] size_t count_orders(const std::function<bool(const Order&)>& test) const;

  [[nodiscard]] Amount reserved(AccountId account, AssetId asset) const;
  [[nodiscard]] Amount available(AccountId account, AssetId asset) const;

  // Gives a session its next record.
  void send(SessionId session, const Record& record);
  void report(const Order& order, RecordKind kind, Cause cause, Ticks price, Lots qty);
  void acknowledge(const Order& order);

  // Reports and settles one side of a trade. The order stays in its book, even with nothing open.
  void fill(Order& order, Cause part, Ticks price, Lots qty);
  // Reports it, and takes it off its book if it is there.
  void put_out(const Order& order, Cause cause);
  // By ascending id. Returns how many there were.
  u32 put_all_out(SessionId session, Cause cause);

  [[nodiscard]] std::vector<Row> rows() const;
};

}  // namespace sunbook::reference
