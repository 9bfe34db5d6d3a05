#include "runtime/clock.hpp"

#include <ctime>

#include "runtime/system.hpp"

namespace sunbook {

Time clock_now() {
  static const u64 offset = (read_clock(CLOCK_REALTIME) + tai_minus_utc - read_clock(CLOCK_BOOTTIME)).value;
  return {read_clock(CLOCK_BOOTTIME).value + offset};
}

void sleep_for(Duration span) {
  const timespec wait = to_timespec(span);
  nanosleep(&wait, nullptr);
}

}  // namespace sunbook
