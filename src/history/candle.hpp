#pragma once

#include "market/chronicle.hpp"

namespace sunbook {

// Some trades of one book, in order.
struct Candle {
  Ticks open;
  Ticks high;
  Ticks low;
  Ticks close;
  u64 first_trade{};
  u64 trades{};
  u128 lots{};
  u128 turnover{};
  u128 bought_lots{};  // by takers
  u128 bought_turnover{};

  static Candle of(const Print& print) {
    const u128 turnover = u128{print.price.value} * print.lots.value;
    const bool bought = print.taker == Side::buy;
    return {.open = print.price,
            .high = print.price,
            .low = print.price,
            .close = print.price,
            .first_trade = print.number,
            .trades = 1,
            .lots = print.lots.value,
            .turnover = turnover,
            .bought_lots = bought ? print.lots.value : 0,
            .bought_turnover = bought ? turnover : 0};
  }

  // Either may be empty.
  void add(const Candle& later) {
    if (trades == 0 && later.trades > 0)
      *this = {.open = later.open, .low = later.low, .first_trade = later.first_trade};
    if (later.trades == 0) return;
    high = std::max(high, later.high);
    low = std::min(low, later.low);
    close = later.close;
    trades += later.trades;
    lots += later.lots;
    turnover += later.turnover;
    bought_lots += later.bought_lots;
    bought_turnover += later.bought_turnover;
  }
};

// The lengths that are stored, in seconds. Any other is made from one of these.
inline constexpr std::array<u64, 4> candle_spans{1, 60, 3600, 86'400};

}  // namespace sunbook
