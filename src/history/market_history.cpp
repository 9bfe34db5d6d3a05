// The schema, and writing.
#include "history/market_history.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

namespace sunbook {
namespace {

constexpr Database::Format format{.version = 2, .schema = R"(
  CREATE TABLE progress (height, last_order, gap_end);
  INSERT INTO progress VALUES (0, 0, 0);
  CREATE TABLE phases (book INTEGER PRIMARY KEY, since);
  CREATE TABLE orders (number INTEGER PRIMARY KEY, account, session, id, book, flags, price, total, filled, open,
                       turnover, ending, created, updated);
  CREATE INDEX orders_by_account ON orders (account, book);
  CREATE INDEX orders_by_place ON orders (session, id);
  CREATE INDEX open_orders ON orders (account) WHERE open > 0;
  CREATE TABLE trades (book, number, time, price, lots, taker, busted,
                       PRIMARY KEY (book, number)) WITHOUT ROWID;
  CREATE INDEX busted_trades ON trades (book, number) WHERE busted > 0;
  CREATE TABLE fills (account, book, trade, side, own_order, time, price, lots, part, height, place, busted, fee,
                      PRIMARY KEY (account, book, trade, side)) WITHOUT ROWID;
  CREATE INDEX fills_by_order ON fills (own_order, trade);
  CREATE TABLE candles (book, span, start, candle, PRIMARY KEY (book, span, start)) WITHOUT ROWID)"};

}  // namespace

MarketHistory::MarketHistory(const std::filesystem::path& file, Database::Mode mode, ByteView owner)
    : database_(file, mode, format, owner) {}

void MarketHistory::add(const Chronicle& chronicle) {
  add_orders(chronicle);
  add_trades(chronicle);
  for (const Reversal& bust : chronicle.busts) add_bust(bust);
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
  for (u32 index = 0; index < chronicle.executions.size(); ++index) {
    const auto& [step, order, fill] = chronicle.executions[index];
    const auto [place, added] = places.try_emplace(order.number, latest.size());
    if (added) latest.emplace_back(&order, step == OrderStep::entered);
    latest[place->second].first = &order;
    if (step != OrderStep::filled) continue;
    database_.change("INSERT INTO fills VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, 0, ?)", order.account,
                     order.book, fill.trade, order.flags.side(), order.number, order.updated_us, fill.price,
                     fill.lots, fill.part, chronicle.height, index, encode(fill.fee));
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
    database_.change("INSERT INTO trades VALUES (?, ?, ?, ?, ?, ?, 0)", print.book, print.number,
                     print.time_us, print.price, print.lots,
                     print.taker ? 1 + static_cast<u64>(*print.taker) : 0);
    for (const u64 span : candle_spans)
      fresh_candles_[{print.book, span, print.time_us / million / span * span}].add(Candle::of(print));
  }
}

void MarketHistory::add_bust(const Reversal& bust) {
  if (bust.trade == 0) return;
  const BookId book = bust.hold.book;
  database_.change("UPDATE trades SET busted = 1 WHERE book = ? AND number = ?", book, bust.trade);
  database_.change("UPDATE fills SET busted = 1 WHERE account IN (?, ?) AND book = ? AND trade = ?",
                   bust.hold.buyer.account, bust.hold.seller.account, book, bust.trade);
  const u64 second =
      database_.number("SELECT time FROM trades WHERE book = ? AND number = ?", book, bust.trade) / million;
  stale_seconds_.emplace(book, second);
}

void MarketHistory::save_candle(BookId book, u64 span, u64 start, const Candle& candle) {
  if (candle.trades == 0)
    return database_.change("DELETE FROM candles WHERE book = ? AND span = ? AND start = ?", book, span,
                            start);
  database_.change("INSERT OR REPLACE INTO candles VALUES (?, ?, ?, ?)", book, span, start, encode(candle));
}

void MarketHistory::save_candles() {
  for (const auto& [place, fresh] : std::exchange(fresh_candles_, {})) {
    const auto [book, span, start] = place;
    Candle whole = candles(book, span, start, start)[start];
    whole.add(fresh);
    save_candle(book, span, start, whole);
  }
  // After a bust each is made again, from the next shorter ones.
  for (const auto& [book, second] : std::exchange(stale_seconds_, {})) {
    Candle candle;
    for (const Print& print : trades(
             book, {.from_us = second * million, .until_us = (second + 1) * million - 1, .limit = ~u32{0}}))
      candle.add(Candle::of(print));
    save_candle(book, 1, second, candle);
    for (const auto [shorter, span] : candle_spans | std::views::pairwise) {
      const u64 start = second / span * span;
      candle = {};
      for (const auto& [at, part] : candles(book, shorter, start, start + span - 1)) candle.add(part);
      save_candle(book, span, start, candle);
    }
  }
}

// While nothing happens the height is seldom saved, since those commits need only be looked at again.
void MarketHistory::commit() {
  constexpr u64 idle_commits = 100;
  if (!unsaved_ || (!database_.changing() && unsaved_->first - saved_ < idle_commits)) return;
  saved_ = unsaved_->first;
  save_candles();
  database_.change("UPDATE progress SET height = ?, last_order = ?", unsaved_->first, unsaved_->second);
  database_.commit();
}

}  // namespace sunbook
