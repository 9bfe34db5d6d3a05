#pragma once

#include "book/desk.hpp"
#include "engine/events.hpp"
#include "engine/lanes/matcher.hpp"
#include "engine/settlement.hpp"
#include "protocol/entry.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// Keeps a lane's events, each with its place among those of all lanes.
class EventRecorder final : public EventSink {
 public:
  void consume(std::span<const Event> some, bool /*more*/) override {
    for (const Event& event : some) events.emplace_back(place, event);
  }

  u64 place = 0;
  std::vector<std::pair<u64, Event>> events;
};

// The accounts of one lane, through a round. It first runs ahead of the matcher, as far as fills that it has
// yet to hear of cannot change its answer: those only free funds, ids and room, so an order that is accepted
// now would be accepted after them. It settles and answers once the matcher has ruled.
class alignas(apart) Lane {
 public:
  struct Packet {
    Request request;
    Time stamp;
    Position position;
    EntryKind kind;
  };

  // With no sink, it records its events.
  Lane(EngineState& state, size_t number, Docket& docket, Matcher& matcher, EventSink* sink);

  // `packets` must last until the round's end. The lane may hold `room` orders.
  void begin(std::span<const Packet> packets, u32 room);
  // Until a message that is undecided.
  void run_ahead();
  // Of that message.
  [[nodiscard]] Position waits_at() const {
    return packets_.empty() ? end_of_round : packets_.front().position + static_cast<Position>(index_);
  }
  // That message, once the matcher has reached it and the lane has settled.
  void decide(u32 room);
  // All its steps, which the matcher must have passed.
  void settle();
  void end_round();

  Amount take_fees(BookId book) { return std::exchange(fees_[book.value], {}); }
  [[nodiscard]] EventRecorder& recorder() { return recorder_; }
  [[nodiscard]] u64 overtaken() const { return overtaken_; }

 private:
  struct Later;
  class Forecast;

  [[nodiscard]] Settlement settlement() {
    return {state_, events_, {.orders = &market_.orders(), .room = room_, .fees = fees_.data()}};
  }
  void fetch_ahead();
  bool run_ahead_in(const Packet& packet, Forecast& forecast);
  Step& add_step(Step::Kind kind, const Origin& origin, const Message& message);
  void add_order(Handle handle, const Origin& origin, const Message& message);
  void place_events(Position position, u32 turn);

  EngineState& state_;

  Market& market_;
  Docket& docket_;
  Matcher& matcher_;
  EventRecorder recorder_;
  EventSink& sink_;
  bool records_;
  EventBuffer events_;
  Slab<Amount> fees_;             // by book
  std::vector<Handle> examined_;  // not yet on the docket
  u32 room_ = 0;
  std::span<const Packet> packets_;  // that are left
  size_t fetched_ = 0;               // of those
  SessionRow* session_ = nullptr;    // of the first, once it has begun
  size_t index_ = 0;                 // of its next message
  u64 overtaken_ = 0;
};

}  // namespace sunbook
