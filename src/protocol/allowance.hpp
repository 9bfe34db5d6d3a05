#pragma once

#include "core/throttle.hpp"
#include "protocol/state.hpp"

namespace sunbook {

// Past four times its rate, which counts heartbeats too, a session's packets are turned away, so that none
// can fill the log. Below that, messages over the rate are logged, and rejected there.
struct Allowance {
  [[nodiscard]] bool may_send(Time now) const { return throttle.allows(now, seconds(2)); }
  void charge(const SessionRow& row, size_t messages, Time now) {
    throttle.charge(now, {std::min(row.cost.value / 4, millis(10).value) * messages});
  }

  Throttle throttle;
};

}  // namespace sunbook
