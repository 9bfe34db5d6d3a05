#pragma once

#include <algorithm>

#include "core/time.hpp"

namespace sunbook {

// How far a block's time may be from a voter's clock.
inline constexpr Duration clock_tolerance = seconds(1);
inline constexpr Duration block_interval = millis(1);
inline constexpr Duration idle_block_interval = millis(100);

// Between homes: how often nodes report to each other, and the longest that a round trip usually takes.
inline constexpr Duration far_period = millis(200);
inline constexpr Duration far_round_trip = millis(300);

// A window that has lasted this long refuses new orders.
inline constexpr Duration window_halt = millis(250);
// And one that has lasted this long needs an operator.
inline constexpr Duration opening_alarm = millis(1500);
// A failover this close to the boundary seals the epoch instead.
inline constexpr Duration seal_guard = millis(20);

// Every timeout follows from these. The defaults suit ordinary machines, which can stall a thread for many
// milliseconds.
struct Timing {
  Duration silence = millis(100);   // after which a sequencer or a leader is given up on
  Duration gate = millis(500);      // how far finality may lag before packets are turned away
  u64 gate_blocks = ~u64{0};        // the same in blocks
  Duration deadline = millis(100);  // how long a packet may have waited and still be taken
  Duration finality = millis(10);   // the longest that a block usually takes

  // For isolated cores and a metro network.
  static Timing colo() { return {.silence = millis(2), .gate_blocks = 8, .deadline = micros(1)}; }

  [[nodiscard]] Duration heartbeat() const { return silence / 4; }
  [[nodiscard]] Duration retry() const { return silence / 8; }
  // For what may only have been overtaken on its way.
  [[nodiscard]] Duration grace() const { return silence / 64; }
  // For a packet's copy, which goes round by a data node.
  [[nodiscard]] Duration copy_wait() const { return std::max(grace(), micros(750)); }
  // After the boundary, until the voters seal the epoch themselves. It is longer than finality takes.
  [[nodiscard]] Duration seal_timeout() const { return silence + finality; }
  // For work that is off the path of an order.
  [[nodiscard]] Duration leisure() const { return std::max(silence, millis(25)); }
};

}  // namespace sunbook
