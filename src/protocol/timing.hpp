#pragma once

#include <algorithm>

#include "core/time.hpp"

namespace sunbook {

// How far a block's time may be from a voter's clock.
inline constexpr Duration clock_tolerance = seconds(1);
inline constexpr Duration block_interval = millis(1);
inline constexpr Duration idle_block_interval = millis(100);

// Every timeout follows from these. The defaults suit ordinary machines, which can stall a thread for many
// milliseconds.
struct Timing {
  Duration silence = millis(100);   // after which a sequencer or a leader is given up on
  Duration gate = millis(500);      // how far finality may lag before packets are turned away
  u64 gate_blocks = ~u64{0};        // the same in blocks
  Duration deadline = millis(100);  // how long a packet may have waited and still be taken

  // For isolated cores and a metro network.
  static Timing colo() { return {.silence = millis(2), .gate_blocks = 8, .deadline = micros(1)}; }

  [[nodiscard]] Duration heartbeat() const { return silence / 4; }
  [[nodiscard]] Duration retry() const { return silence / 8; }
  // For what may only have been overtaken on its way.
  [[nodiscard]] Duration grace() const { return silence / 64; }
  // For work that is off the path of an order.
  [[nodiscard]] Duration leisure() const { return std::max(silence, millis(25)); }
};

}  // namespace sunbook
