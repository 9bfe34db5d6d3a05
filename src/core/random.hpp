#pragma once

#include "core/types.hpp"

namespace sunbook {

// Spreads every bit of the input over the result.
constexpr u64 scramble(u64 value) {
  const u128 product = u128{value} * 0x9e3779b97f4a7c15;
  return static_cast<u64>(product >> 64) ^ static_cast<u64>(product);
}

// Seeded numbers that are the same with every compiler, which <random>'s distributions are not. Not for keys.
class Random {
 public:
  explicit Random(u64 seed) : state_(scramble(seed + 1)) {}

  u64 next() {
    state_ += 0xa0761d6478bd642f;
    return scramble(scramble(state_) ^ state_);
  }

  u32 below(u64 bound) { return static_cast<u32>((u128{next()} * bound) >> 64); }
  u32 between(u32 low, u32 high) { return low + below(u64{high} - low + 1); }
  bool percent(u32 chance) { return below(100) < chance; }

 private:
  u64 state_;
};

}  // namespace sunbook
