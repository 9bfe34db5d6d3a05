#pragma once

#include "engine/state.hpp"

namespace sunbook {

// Finds the sessions that have been silent for longer than they asked to be allowed. Its clock runs only
// while the venue is taking packets, so that nobody's orders are cancelled for the venue's own silence.
class DisconnectWatch {
 public:
  // The clock moves in steps, so a report can be late by up to two of them, but never early.
  DisconnectWatch(const EngineState& state, Duration step)
      : state_(state), step_(step), deadlines_(state.limits.sessions, never) {}

  void advance() { clock_ = clock_ + step_; }

  void heard(SessionId session) {
    const u32 allowed = state_.session(session).disconnect_ms;
    const Time deadline = allowed == 0 ? never : clock_ + step_ + millis(allowed);
    // Seldom a write, since lanes share these lines.
    if (Time& known = deadlines_[state_.slot_of(session)]; known != deadline) known = deadline;
  }

  // Each silence is reported once. `report` returns false to leave the rest for later.
  template <class Report>
  void for_each_silent(Report report) {
    for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
      if (deadlines_[slot] > clock_) continue;
      if (state_.sessions[slot].open != 0 && !report(state_.sessions[slot].id)) return;
      deadlines_[slot] = never;
    }
  }

 private:
  const EngineState& state_;
  Duration step_;
  Time clock_;
  std::vector<Time> deadlines_;
};

}  // namespace sunbook
