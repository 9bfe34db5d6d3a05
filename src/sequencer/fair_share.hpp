#pragma once

#include "protocol/timing.hpp"
#include "sequencer/session_link.hpp"

namespace sunbook {

// A packet that is taken must be answered by the deadline, so the last quarter is kept for that.
inline bool is_too_late(const Timing& timing, Duration waited) { return waited > timing.deadline * 3 / 4; }

// Shares a lane out when it, or finality, cannot keep up. The sessions that send the most are turned away
// first, and early enough that the others' packets never reach the deadline, nor the log the gate.
class FairShare {
 public:
  explicit FairShare(const Timing& timing)
      : timing_(timing), length_(std::max(timing.deadline / 4, millis(1))) {}

  // Before each batch. `lag` is the age of the oldest block that is not final.
  void begin(Time now, Duration lag) {
    lag_ = lag;
    if (now < ends_at_) return;
    mean_ = messages_ / std::max<u64>(sessions_, 1);
    messages_ = sessions_ = 0;
    ++period_;
    ends_at_ = now + length_;
  }

  [[nodiscard]] bool is_strained(Duration waited) const {
    return waited > timing_.deadline / 8 || lag_ > timing_.gate / 4;
  }

  // A session may have the mean while a quarter of the deadline or half of the gate is used, more before
  // that, and only the least share at twice as much.
  [[nodiscard]] bool allows(const SessionLink& link, Duration waited) const {
    if (!is_strained(waited) || link.period != period_ || link.messages < least_share) return true;
    const u64 strain =
        std::max(waited.value * 2 * whole / timing_.deadline.value, lag_.value * whole / timing_.gate.value);
    return strain < whole && link.messages * whole < mean_ * 2 * (whole - strain);
  }

  void charge(SessionLink& link, size_t count) {
    if (std::exchange(link.period, period_) != period_) {
      link.messages = 0;
      ++sessions_;
    }
    link.messages += static_cast<u32>(count);
    messages_ += count;
  }

 private:
  static constexpr u64 whole = 256;
  static constexpr u32 least_share = 64;  // messages in a period

  Timing timing_;
  Duration length_;
  Duration lag_;
  Time ends_at_;
  u32 period_ = 0;
  u64 messages_ = 0;
  u64 sessions_ = 0;
  u64 mean_ = 0;  // of the period before
};

}  // namespace sunbook
