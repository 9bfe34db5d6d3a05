// The schema, and writing.
#include "history/market_history.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace sunbook {
namespace {

constexpr Database::Format format{.version = 1, .schema = R"(
  CREATE TABLE progress (height, last_order, gap_end);
  INSERT INTO progress VALUES (0, 0, 0);
  CREATE TABLE phases (book INTEGER PRIMARY KEY, since);
  CREATE TABLE orders (number INTEGER PRIMARY KEY, account, session, id, book, flags, price, total, filled, open,
                       turnover, ending, created, updated);
  CREATE INDEX orders_by_account ON orders (account, book);
  CREATE INDEX orders_by_place ON orders (session, id);
  CREATE INDEX open_orders ON orders (account) WHERE open > 0;
  CREATE TABLE trades (book, number, time, price, lots, taker, PRIMARY KEY (book, number)) WITHOUT ROWID;
  CREATE TABLE fills (account, book, trade, side, own_order, time, price, lots, part, fee,
                      PRIMARY KEY (account, book, trade, side)) WITHOUT ROWID;
  CREATE INDEX fills_by_order ON fills (own_order, trade);
  CREATE TABLE candles (book, span, start, candle, PRIMARY KEY (book, span, start)) WITHOUT ROWID)"};

}  // namespace

MarketHistory::MarketHistory(const std::filesystem::path& file, Database::Mode mode, ByteView owner)
    : database_(file, mode, format, owner) {}

void MarketHistory::add(const Chronicle& chronicle) {
  add_orders(chronicle);
  add_trades(chronicle);
  for (const FeedEvent& event : chronicle.feed) {
    if (event.kind == FeedKind::phase && !chronicle.is_start)
      database_.change("INSERT OR REPLACE INTO phases VALUES (?, ?)", event.book, event.time_us);
  }
  if (chronicle.follows_gap) database_.change("UPDATE progress SET gap_end = ?", chronicle.time_us);
  unsaved_.emplace(chronicle.height, chronicle.last_order);
}

// Each is written once, as it is at the end.
void MarketHistory::add_orders(const Chronicle& chronicle) {
  std::vector<std::pair<const OrderInfo*, bool>> latest;  // and whether it is new
  boost::unordered_flat_map<u64, size_t> places;
  for (const auto& [step, order, fill] : chronicle.executions) {
    const auto [place, added] = places.try_emplace(order.number, latest.size());
    if (added) latest.emplace_back(&order, step == OrderStep::entered);
    latest[place->second].first = &order;
    if (step != OrderStep::filled) continue;
    database_.change("INSERT INTO fills VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", order.account, order.book,
                     fill.trade, order.flags.side(), order.number, order.updated_us, fill.price, fill.lots,
                     fill.part, encode(fill.fee));
  }
  for (const auto& [order, is_new] : latest) {
    if (is_new) {
      database_.change("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", order->number,
                       order->account, order->place.session, order->place.id, order->book, order->flags.bits,
                       order->price, order->total, order->filled, order->open, order->turnover, order->ending,
                       order->created_us, order->updated_us);
    } else {
      database_.change(
          "UPDATE orders SET price = ?, total = ?, filled = ?, open = ?, turnover = ?, ending = ?, updated = "
          "? WHERE number = ?",
          order->price, order->total, order->filled, order->open, order->turnover, order->ending,
          order->updated_us, order->number);
    }
  }
}

void MarketHistory::add_trades(const Chronicle& chronicle) {
  for (const Print& print : chronicle.prints) {
    database_.change("INSERT INTO trades VALUES (?, ?, ?, ?, ?, ?)", print.book, print.number, print.time_us,
                     print.price, print.lots, print.taker ? 1 + static_cast<u64>(*print.taker) : 0);
    for (const u64 span : candle_spans)
      fresh_candles_[{print.book, span, print.time_us / million / span * span}].add(Candle::of(print));
  }
}

// While nothing happens the height is seldom saved, since those commits need only be looked at again.
void MarketHistory::commit() {
  constexpr u64 idle_commits = 100;
  if (!unsaved_ || (!database_.changing() && unsaved_->first - saved_ < idle_commits)) return;
  saved_ = unsaved_->first;
  for (const auto& [place, fresh] : std::exchange(fresh_candles_, {})) {
    const auto [book, span, start] = place;
    Candle whole = candles(book, span, start, start)[start];
    whole.add(fresh);
    database_.change("INSERT OR REPLACE INTO candles VALUES (?, ?, ?, ?)", book, span, start, encode(whole));
  }
  database_.change("UPDATE progress SET height = ?, last_order = ?", unsaved_->first, unsaved_->second);
  database_.commit();
}

}  // namespace sunbook
