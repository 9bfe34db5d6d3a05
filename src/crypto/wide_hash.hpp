// BLAKE3's first 2 KiB of output, for sums of many. The library makes them a block at a time on all but the
// newest processors.
#pragma once

#include "core/bytes.hpp"

namespace sunbook {

// Word `w` of output block `b` is at [w][b], which is how vectors compute them.
struct alignas(64) WideSum {
  static constexpr size_t words = 16;
  static constexpr size_t blocks = 32;
  std::array<std::array<u32, blocks>, words> at{};

  // Adds the output for `input`, or takes it away, as 16-bit numbers that wrap round.
  void add(ByteView input, bool negated);
  // In the output's own order.
  [[nodiscard]] std::array<u16, 2 * words * blocks> numbers() const;
};

}  // namespace sunbook
