#pragma once

#include "history/candle.hpp"
#include "history/database.hpp"
#include "market/tracker.hpp"

namespace sunbook {

// Which part of a long list is wanted. Without a start it is the last part.
struct Page {
  std::optional<u64> first;  // by number
  std::optional<u64> from_us;
  std::optional<u64> until_us;  // included
  u64 limit = 500;
  bool with_busted = false;
};

struct OwnFill {
  u64 order{};
  u64 time_us{};
  Side side{};
  Fill fill;
  bool busted{};
};

// A group's orders, trades and candles. All of it follows from the log, so the file can be thrown away. No
// query reads much more than it returns.
class MarketHistory {
 public:
  MarketHistory(const std::filesystem::path& file, Database::Mode mode, ByteView owner);

  Tracker::Start start();
  // The next one.
  void add(const Chronicle& chronicle);
  void commit();
  // The end of the last stretch of the log that was never seen, or 0.
  u64 gap_end_us() { return database_.number("SELECT gap_end FROM progress"); }

  std::optional<OrderInfo> order(u64 number);
  // The last to have that place.
  std::optional<OrderInfo> order(OrderPlace place);
  // These are by ascending number. Book 0 is any.
  std::vector<OrderInfo> open_orders(AccountId account, BookId book);
  std::vector<OrderInfo> orders(AccountId account, BookId book, const Page& page);
  std::vector<Print> trades(BookId book, const Page& page);
  std::vector<OwnFill> fills(AccountId account, BookId book, const Page& page);
  std::vector<OwnFill> fills(const OrderInfo& order, const Page& page);
  // The buyer's and the seller's part in that trade, as executions that undo it.
  std::vector<Execution> undoing(const Reversal& bust);
  // Those of a stored span that have trades and begin in those seconds, the last included, by their start.
  std::map<u64, Candle> candles(BookId book, u64 span, u64 from, u64 until);
  // Of the last trade before that second, or 0.
  Ticks price_before(BookId book, u64 second);

 private:
  struct Range {
    u64 first;
    u64 last;
    bool from_end;
  };

  void add_orders(const Chronicle& chronicle);
  void add_trades(const Chronicle& chronicle);
  void add_bust(const Reversal& bust);
  void save_candles();
  void save_candle(BookId book, u64 span, u64 start, const Candle& candle);
  u64 last_trade(BookId book);
  Range range_of(const Page& page, u64 last, const std::function<u64(u64)>& time_of);
  Range trades_in(BookId book, const Page& page);

  Database database_;
  Height saved_;
  std::optional<std::pair<Height, u64>> unsaved_;                 // with the last order
  std::map<std::tuple<BookId, u64, u64>, Candle> fresh_candles_;  // by span and start
  std::set<std::pair<BookId, u64>> stale_seconds_;                // whose candles count a busted trade
};

}  // namespace sunbook
