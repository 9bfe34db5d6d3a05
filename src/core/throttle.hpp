#pragma once

#include <algorithm>

#include "core/time.hpp"

namespace sunbook {

// Limits work that is not logged, or not yet. It only delays, so unlike the engine's limits it changes no
// result.
struct Throttle {
  [[nodiscard]] bool allows(Time now, Duration burst) const { return busy_until <= now + burst; }
  void charge(Time now, Duration cost) { busy_until = std::max(busy_until, now) + cost; }
  bool admit(Time now, Duration cost, Duration burst) {
    if (!allows(now, burst)) return false;
    charge(now, cost);
    return true;
  }

  Time busy_until;
};

}  // namespace sunbook
