#include "runtime/clock.hpp"

#include <ctime>

#include "runtime/system.hpp"

namespace sunbook {

Time clock_now() {
  // The kernel's TAI is UTC until a time daemon tells it the offset, which it then keeps through leap
  // seconds.
  static const u64 offset = (std::max(read_clock(CLOCK_TAI), read_clock(CLOCK_REALTIME) + tai_minus_utc) -
                             read_clock(CLOCK_BOOTTIME))
                                .value;
  return {read_clock(CLOCK_BOOTTIME).value + offset};
}

void sleep_for(Duration span) {
  const timespec wait = to_timespec(span);
  nanosleep(&wait, nullptr);
}

}  // namespace sunbook
