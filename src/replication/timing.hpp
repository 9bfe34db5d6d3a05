#pragma once

#include "core/time.hpp"

namespace sunbook {

// The defaults suit ordinary machines, which can stall a thread for many milliseconds.
struct Timing {
  Duration silence = millis(100);   // heartbeats and retries come at fractions of this
  Duration gate = millis(500);      // how far finality may lag before packets are turned away
  Duration deadline = millis(100);  // how long a packet may have waited and still be taken

  [[nodiscard]] Duration heartbeat() const { return {silence.value / 4}; }
  [[nodiscard]] Duration retry() const { return {silence.value / 20}; }
};

// How far a block's time may be ahead of a voter's clock.
inline constexpr Duration clock_tolerance = seconds(1);
inline constexpr Duration block_interval = millis(1);
inline constexpr Duration idle_block_interval = millis(100);

}  // namespace sunbook
