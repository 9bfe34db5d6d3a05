#pragma once

#include <array>
#include <span>

#include "core/interface.hpp"
#include "protocol/message.hpp"

namespace sunbook {

// Receives an engine's events in order. It must not call the engine's changing methods.
class EventSink : public Interface {
 public:
  // `more` is set when the engine hands events over unasked, in the middle of its work.
  virtual void consume(std::span<const Event> events, bool more) = 0;

  // Where that lane's own events go, on its thread: each session's in order, but not the sessions' among
  // themselves. If this is null, they are put in order and come to `consume`.
  virtual EventSink* for_lane(size_t /*lane*/) { return nullptr; }
  // To a lane's sink, when it has had all the events of a round.
  virtual void end_round() {}
  // To a sink that has lanes: the takers' fills of a round, in order.
  virtual void traded(std::span<const Record> /*fills*/) {}
};

// Hands events on in runs, so that the first fills of a large auction leave before the last are made.
class EventBuffer {
 public:
  explicit EventBuffer(EventSink& sink) : sink_(sink) {}

  void push(const Event& event) {
    if (count_ == events_.size()) hand_over(true);
    events_[count_++] = event;
  }

  void flush() { hand_over(false); }

 private:
  [[gnu::noinline]] void hand_over(bool more) {
    if (count_ > 0) sink_.consume(std::span(events_).first(count_), more);
    count_ = 0;
  }

  EventSink& sink_;
  size_t count_ = 0;
  std::array<Event, 512> events_;
};

}  // namespace sunbook
