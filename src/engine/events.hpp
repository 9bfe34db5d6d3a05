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
