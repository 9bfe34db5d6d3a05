#include "reference/state.hpp"

#include "reference/money.hpp"

namespace sunbook::reference {
namespace {

template <class Visit>
void for_each_order(const State& state, const Visit& visit) {
  for (const auto& [id, book] : state.books) {
    for (const Order& order : book.buys) visit(book, order);
    for (const Order& order : book.sells) visit(book, order);
  }
}

}  // namespace

SessionRow* State::open_session(SessionId id) {
  const auto found = sessions.find(id.value % limits.sessions);
  if (found == sessions.end() || found->second.id != id || found->second.open == 0) return nullptr;
  return &found->second;
}

Order* State::find_order(SessionId session, OrderId id) {
  for (auto& [book_id, book] : books) {
    for (const Side side : {Side::buy, Side::sell}) {
      for (Order& order : book.queue(side)) {
        if (order.session == session && order.id == id) return &order;
      }
    }
  }
  return nullptr;
}

std::vector<Order> State::orders_where(const std::function<bool(const Order&)>& test) const {
  std::vector<Order> found;
  for_each_order(*this, [&](const Book&, const Order& order) {
    if (test(order)) found.push_back(order);
  });
  return found;
}

size_t State::count_orders(const std::function<bool(const Order&)>& test) const {
  size_t count = 0;
  for_each_order(*this, [&](const Book&, const Order& order) {
    if (test(order)) ++count;
  });
  return count;
}

Amount State::reserved(AccountId account, AssetId asset) const {
  Amount total;
  for_each_order(*this, [&](const Book& book, const Order& order) {
    if (order.account == account && asset_spent(book.spec, order.side()) == asset) {
      total += reserve_of(book.spec, order);
    }
  });
  return total;
}

Amount State::available(AccountId account, AssetId asset) const {
  const auto held = holdings.find({account, asset});
  return held == holdings.end() ? Amount{} : held->second - reserved(account, asset);
}

void State::send(SessionId session, const Record& record) {
  ++sessions.at(session.value % limits.sessions).next_record;
  events.push_back({.session = session, .record = record});
}

void State::report(const Order& order, RecordKind kind, Cause cause, Ticks price, Lots qty) {
  send(order.session, {.kind = kind,
                       .detail = static_cast<u8>(cause),
                       .book = order.book,
                       .id = order.id,
                       .price = price,
                       .qty = qty});
}

void State::acknowledge(const Order& order) {
  report(order, RecordKind::ack, Cause::none, order.price, order.open);
}

void State::fill(Order& order, Cause part, Ticks price, Lots qty) {
  report(order, RecordKind::fill, part, price, qty);
  order.open -= qty;
  order.filled += qty;

  Book& book = books.at(order.book);
  book.last_trade = price;
  const BookSpec& spec = book.spec;
  const Amount value = quote_amount(spec, price, qty);
  const Amount fee = fee_on(value, part == Cause::taker ? spec.taker_fee_ppm : spec.maker_fee_ppm);
  if (escrow && part != Cause::auction) {
    if (part == Cause::taker)
      holds.push_back({.number = ++escrow->fills,
                       .book = order.book,
                       .price = price,
                       .qty = qty,
                       .goods = base_amount(spec, qty),
                       .value = value});
    const HoldRow::Party party{.session = order.session,
                               .account = order.account,
                               .order = order.id,
                               .part = part,
                               .stamp = order.stamp,
                               .fee = fee};
    if (order.side() == Side::buy) {
      holds.back().buyer = party;
      holdings[{order.account, spec.quote}] -= value + fee;
    } else {
      holds.back().seller = party;
      holdings[{order.account, spec.base}] -= base_amount(spec, qty);
    }
    if (part == Cause::maker) output.trades.push_back(holds.back());
    return;
  }
  if (order.side() == Side::buy) {
    holdings[{order.account, spec.quote}] -= value + fee;
    holdings[{order.account, spec.base}] += base_amount(spec, qty);
  } else {
    holdings[{order.account, spec.base}] -= base_amount(spec, qty);
    holdings[{order.account, spec.quote}] += value - fee;
  }
  if (!fee.zero()) holdings[{spec.fee_account, spec.quote}] += fee;
}

void State::put_out(const Order& order, Cause cause) {
  report(order, RecordKind::out, cause, order.price, order.open);
  books.at(order.book).erase(order);
}

u32 State::put_all_out(SessionId session, Cause cause) {
  std::vector<Order> orders = orders_where([&](const Order& order) { return order.session == session; });
  std::ranges::sort(orders, {}, &Order::id);
  for (const Order& order : orders) put_out(order, cause);
  return static_cast<u32>(orders.size());
}

std::vector<Row> State::rows() const {
  std::vector<Row> all{group};
  for (const auto& [id, asset] : assets) all.emplace_back(asset);
  for (const auto& [id, book] : books) all.emplace_back(static_cast<const BookRow&>(book));
  for (const auto& [id, account] : accounts) all.emplace_back(account);
  for (const auto& [key, held] : holdings) {
    if (held.zero()) continue;
    const auto [account, asset] = key;
    const Amount reserve = reserved(account, asset);
    all.emplace_back(
        BalanceRow{.account = account, .asset = asset, .available = held - reserve, .reserved = reserve});
  }
  for (const auto& [slot, session] : sessions) all.emplace_back(session);
  for_each_order(*this, [&](const Book&, const OrderRow& order) { all.emplace_back(order); });
  if (escrow) all.emplace_back(*escrow);
  for (const auto& [session, pledge] : pledges) all.emplace_back(pledge);
  for (const auto& [account, owed] : dues) {
    if (!owed.zero()) all.emplace_back(DuesRow{.account = account, .owed = owed});
  }
  all.insert(all.end(), holds.begin(), holds.end());
  return all;
}

}  // namespace sunbook::reference
