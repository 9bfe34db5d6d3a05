// Candles of any length, and the last day's figures, from the lengths that are stored.
#include <fmt/format.h>

#include <chrono>
#include <ranges>

#include "gateway/api.hpp"
#include "gateway/spot_views.hpp"

namespace sunbook::api {
namespace {

constexpr u64 minute = 60;
constexpr u64 hour = 3600;
constexpr u64 day = 86'400;
constexpr u64 month = 0;

constexpr std::array<std::string_view, 16> interval_names{"1s", "1m", "3m", "5m",  "15m", "30m", "1h", "2h",
                                                          "4h", "6h", "8h", "12h", "1d",  "3d",  "1w", "1M"};
constexpr std::array<u64, 16> interval_lengths{
    1,        minute,   3 * minute, 5 * minute, 15 * minute, 30 * minute, hour,    2 * hour,
    4 * hour, 6 * hour, 8 * hour,   12 * hour,  day,         3 * day,     7 * day, month};

// Numbers the periods of one length, from 1970 on. Weeks begin on Mondays.
struct Interval {
  [[nodiscard]] u64 offset() const { return length == 7 * day ? 4 * day : 0; }
  [[nodiscard]] u64 stored_span() const {
    return *std::ranges::find_if(candle_spans | std::views::reverse,
                                 [&](u64 span) { return length % span == 0; });
  }

  [[nodiscard]] u64 number_at(u64 second) const {
    if (length != month) return (std::max(second, offset()) - offset()) / length;
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(second / day))};
    return static_cast<u64>(static_cast<int>(date.year()) - 1970) * 12 + static_cast<u32>(date.month()) - 1;
  }

  [[nodiscard]] u64 start_of(u64 number) const {
    if (length != month) return offset() + number * length;
    const std::chrono::sys_days first =
        std::chrono::year(1970 + static_cast<int>(number / 12)) / static_cast<int>(number % 12 + 1) / 1;
    return static_cast<u64>(first.time_since_epoch().count()) * day;
  }

  u64 length;
};

struct CandleQuery {
  Instrument book;
  Interval interval;
  std::optional<u64> from_us;
  u64 until_second;
  u64 limit;
};

// A period without trades repeats the last price. There is none before the book's first trade.
std::string candles_text(MarketHistory& history, const CandleQuery& query) {
  const auto& [book, interval, from_us, until_second, limit] = query;
  const auto earliest = history.trades(book.id, {.first = 1, .limit = 1});
  if (earliest.empty() || from_us.value_or(0) / million > until_second) return "[]";
  u64 last = interval.number_at(until_second);
  u64 first = from_us ? interval.number_at(*from_us / million) : last - std::min(last, limit - 1);
  if (from_us && interval.start_of(first) * million < *from_us) ++first;
  first = std::max(first, interval.number_at(earliest.front().time_us / million));
  last = std::min(last, first + limit - 1);

  std::map<u64, Candle> periods;
  for (const auto& [start, candle] : history.candles(
           book.id, interval.stored_span(), interval.start_of(first), interval.start_of(last + 1) - 1))
    periods[interval.number_at(start)].add(candle);
  Json rows = Json::array();
  Ticks price = history.price_before(book.id, interval.start_of(first));
  for (u64 number = first; number <= last; ++number) {
    const Candle& candle =
        periods.try_emplace(number, Candle{.open = price, .high = price, .low = price, .close = price})
            .first->second;
    price = candle.close;
    rows.push_back(
        Json::array({interval.start_of(number) * 1000, book.price(candle.open), book.price(candle.high),
                     book.price(candle.low), book.price(candle.close), book.quantity(candle.lots),
                     interval.start_of(number + 1) * 1000 - 1, book.value(candle.turnover), candle.trades,
                     book.quantity(candle.bought_lots), book.value(candle.bought_turnover), "0"}));
  }
  return to_text(rows);
}

struct Present {
  Instrument book;
  std::array<std::string, 4> best;
};

// From the start of the minute a day ago.
Json day_view(MarketHistory& history, const Present& present, u64 now_ms) {
  const auto& [book, best] = present;
  const u64 from = (now_ms / 1000 - day) / minute * minute;
  const u64 whole_hour = (from + hour - 1) / hour * hour;
  Candle sum;
  for (const auto& part : {history.candles(book.id, minute, from, whole_hour - 1),
                           history.candles(book.id, hour, whole_hour, from + 2 * day)}) {
    for (const Candle& candle : part | std::views::values) sum.add(candle);
  }
  const bool rose = sum.close >= sum.open;
  const Ticks change = std::max(sum.open, sum.close) - std::min(sum.open, sum.close);
  const std::string sign = rose ? "" : "-";
  const auto latest = history.trades(book.id, {.limit = 1});
  const auto trade_id = [&](u64 number) { return sum.trades == 0 ? Json(-1) : Json(number); };
  return {{"symbol", book.symbol},
          {"priceChange", sign + book.price(change)},
          {"priceChangePercent",
           sign + format_units({u128{change.value} * 100'000 / std::max(sum.open.value, 1U)}, 3)},
          {"weightedAvgPrice", book.mean_price(sum.turnover, sum.lots)},
          {"prevClosePrice", book.price(history.price_before(book.id, from))},
          {"lastPrice", book.price(latest.empty() ? Ticks{} : latest.front().price)},
          {"lastQty", book.quantity(latest.empty() ? 0 : latest.front().lots.value)},
          {"bidPrice", best[0]},
          {"bidQty", best[1]},
          {"askPrice", best[2]},
          {"askQty", best[3]},
          {"openPrice", book.price(sum.open)},
          {"highPrice", book.price(sum.high)},
          {"lowPrice", book.price(sum.low)},
          {"volume", book.quantity(sum.lots)},
          {"quoteVolume", book.value(sum.turnover)},
          {"openTime", from * 1000},
          {"closeTime", now_ms},
          {"firstId", trade_id(sum.first_trade)},
          {"lastId", trade_id(latest.empty() ? 0 : latest.front().number)},
          {"count", sum.trades}};
}

}  // namespace

void candles(Call& call) {
  Params& params = call.params;
  const Instrument& book = call.book();
  const auto interval = params.choice("interval", interval_names, -1120);
  if (!interval) throw Params::missing("interval");
  const u64 now_us = std::max(unix_micros(), call.services.mirror.time_us());
  const CandleQuery query{
      .book = book,
      .interval = {interval_lengths[*interval]},
      .from_us = params.time_us("startTime"),
      .until_second = std::min(params.time_us("endTime").value_or(now_us), now_us) / million,
      .limit = std::min<u64>(params.number("limit", 1).value_or(500), 1000)};
  params.finish();
  call.services.archivist.ask(
      [query](Archivist::Shelves& shelves) { return candles_text(shelves.history, query); }, call.reply);
}

void day_tickers(Call& call) {
  const auto chosen = call.books();
  std::vector<Present> presents;
  presents.reserve(chosen.first.size());
  for (const Instrument* book : chosen.first)
    presents.push_back({.book = *book, .best = best_prices(*book, call.services.mirror.books())});
  call.services.archivist.ask(
      [presents = std::move(presents), one = chosen.second](Archivist::Shelves& shelves) {
        Json all = Json::array();
        for (const Present& present : presents)
          all.push_back(day_view(shelves.history, present, in_ms(unix_micros())));
        return to_text(one ? all.front() : all);
      },
      call.reply);
}

}  // namespace sunbook::api
