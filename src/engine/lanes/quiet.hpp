#pragma once

#include "engine/state.hpp"

namespace sunbook {

// The prices at which a book's orders need not be shown to the matcher. No quiet order can cross another, or
// one that rests already, or break the collar while the last trade stays in `trades`. By default no price is
// quiet.
struct QuietPrices {
  struct Range {
    Ticks low{1};
    Ticks high{0};
    [[nodiscard]] bool has(Ticks price) const { return price >= low && price <= high; }
  };

  // For a book that is all settled.
  static QuietPrices of(const EngineState& state, BookId book);

  [[nodiscard]] bool has(Side side, Ticks price) const { return sides[static_cast<size_t>(side)].has(price); }
  // An order has come to rest.
  void avoid(Side side, Ticks price);

  std::array<Range, 2> sides;
  Range trades{.low = {0}, .high = {~u32{0}}};
};

}  // namespace sunbook
