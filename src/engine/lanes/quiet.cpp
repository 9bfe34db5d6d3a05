#include "engine/lanes/quiet.hpp"

namespace sunbook {
namespace {

constexpr u64 top = ~u32{0};

Ticks ticks(u64 value) { return {static_cast<u32>(std::min(value, top))}; }

}  // namespace

QuietPrices QuietPrices::of(const EngineState& state, BookId book) {
  QuietPrices quiet;
  Range allowed{.low = {1}, .high = ticks(top)};
  const Ticks last = state.book(book).last_trade;
  if (const u32 ppm = state.listing(book).spec.limits.collar_ppm; ppm != 0) {
    const u64 drift = std::min<u64>(collar_reach(last, ppm) / 4, last.value / 2);
    quiet.trades = {.low = ticks(last.value - drift), .high = ticks(last.value + drift)};
    if (const auto [low, high] = quiet.trades; !last.zero()) {
      allowed = {.low = ticks(high.value - std::min<u64>(high.value, collar_reach(high, ppm))),
                 .high = ticks(low.value + collar_reach(low, ppm))};
    }
  }
  quiet.sides = {allowed, allowed};
  if (state.book(book).collecting()) return quiet;

  // The sides meet in the middle of the spread.
  const Ticks bid = best_price(state.markets, book, Side::buy);
  const Ticks ask = best_price(state.markets, book, Side::sell);
  const Ticks highest_buy =
      ask.zero() ? bid : (bid.zero() ? ask - Ticks{1} : bid + (ask - bid - Ticks{1}) / 2);
  quiet.avoid(Side::buy, highest_buy);
  if (highest_buy.value < top) quiet.avoid(Side::sell, highest_buy + Ticks{1});
  return quiet;
}

void QuietPrices::avoid(Side side, Ticks price) {
  Range& others = sides[static_cast<size_t>(opposite(side))];
  if (side == Side::sell) {
    if (others.high >= price) others.high = price - Ticks{1};
  } else if (others.low <= price) {
    others = price.value == top ? Range{} : Range{.low = price + Ticks{1}, .high = others.high};
  }
}

}  // namespace sunbook
