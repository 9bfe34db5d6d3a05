// What every use of the operating system needs.
#pragma once

#include <ctime>
#include <initializer_list>
#include <string_view>
#include <utility>
#include <vector>

#include "core/time.hpp"

namespace sunbook {

// Throws Failure with the text of `errno`.
[[noreturn]] void fail_system(std::string_view what);

// An owned file descriptor.
class Descriptor {
 public:
  Descriptor() = default;
  // Takes a system call's result, and throws if that is an error.
  Descriptor(int fd, std::string_view what) : fd_(fd) {
    if (fd < 0) fail_system(what);
  }
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return fd_; }

 private:
  int fd_ = -1;
};

inline Duration from_timespec(const timespec& time) {
  return seconds(static_cast<u64>(time.tv_sec)) + Duration{static_cast<u64>(time.tv_nsec)};
}

inline timespec to_timespec(Duration span) {
  return {.tv_sec = static_cast<time_t>(span.value / seconds(1).value),
          .tv_nsec = static_cast<long>(span.value % seconds(1).value)};
}

inline Duration read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return from_timespec(time);
}

// Returns when one of at most four descriptors can be read, or the time is up. A negative one is left out.
void wait_readable(std::initializer_list<int> descriptors, Duration most);

// Tells the scheduler what the calling thread is like. It matters only where threads share a core.
enum class Urgency : u8 { prompt, background };
void set_urgency(Urgency urgency);

// Keeps the calling thread on one core.
void pin_thread(u32 cpu);
// Those that this thread may run on.
std::vector<u32> allowed_cpus();

// From now on SIGINT, SIGTERM and SIGHUP only set the flag below.
void catch_stop_signals();
bool stop_requested();

}  // namespace sunbook
