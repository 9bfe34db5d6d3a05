#pragma once

#include <algorithm>
#include <functional>
#include <stdexcept>
#include <vector>

#include "core/time.hpp"

namespace sunbook::sim {

// A check has failed.
struct Violation : std::runtime_error {
  using runtime_error::runtime_error;
};

// Virtual time. Events run in order of their time, and then of their making.
class Scheduler {
 public:
  using Action = std::move_only_function<void()>;

  explicit Scheduler(Time start) : now_(start) {}

  [[nodiscard]] Time now() const { return now_; }

  void at(Time time, Action action) {
    events_.push_back({.time = std::max(time, now_), .number = ++made_, .action = std::move(action)});
    std::ranges::push_heap(events_, later);
  }
  void after(Duration span, Action action) { at(now_ + span, std::move(action)); }

  // False, with the clock at `end`, if there is none until then.
  bool run_next(Time end) {
    if (events_.empty() || events_.front().time > end) {
      now_ = end;
      return false;
    }
    std::ranges::pop_heap(events_, later);
    Event event = std::move(events_.back());
    events_.pop_back();
    now_ = event.time;
    event.action();
    return true;
  }

  void run_for(Duration span) {
    for (const Time end = now_ + span; run_next(end);) {
    }
  }

  [[nodiscard]] u64 events() const { return made_; }

 private:
  struct Event {
    Time time;
    u64 number;
    Action action;
  };

  static constexpr auto later = [](const Event& a, const Event& b) {
    return std::pair(a.time, a.number) > std::pair(b.time, b.number);
  };

  Time now_;
  u64 made_ = 0;
  std::vector<Event> events_;
};

// Runs its action once, at the earliest time that it has been set to since it last ran.
class Alarm {
 public:
  Alarm(Scheduler& scheduler, std::function<void()> action)
      : scheduler_(scheduler), action_(std::move(action)) {}

  void set(Time time) {
    if (time >= due_) return;
    due_ = time;
    scheduler_.at(time, [this, time] {
      if (time != due_) return;
      due_ = never;
      action_();
    });
  }

 private:
  Scheduler& scheduler_;
  std::function<void()> action_;
  Time due_ = never;
};

}  // namespace sunbook::sim
