#pragma once

#include "engine/lanes/counters.hpp"
#include "engine/lanes/lane.hpp"

namespace sunbook {

// Runs packets on many lanes, with the result of one. In each round the lanes run ahead side by side, the
// matcher rules, and the lanes settle side by side. A message that its lane cannot decide is taken in
// between, when the matcher has reached it.
class Rounds {
 public:
  Rounds(EngineState& state, const EngineOptions& options, EventBuffer& events, EventSink& sink);

  // It may start a round. Stamps must rise.
  void add(Time stamp, EntryKind kind, const Request& request);
  // All that has been added.
  void run();
  // Before anything else changes the state.
  void give_way() {
    run();
    matcher_.forget_quiet_prices();
  }

  [[nodiscard]] LaneCounters counters() const;

 private:
  // All that is needed here of a session, whose row is in its lane's cache.
  struct Seat {
    SessionId session;
    u16 books;  // that there were when this was worked out
    u8 lane;
    bool takes_fees;
  };

  struct alignas(apart) Inbox {
    std::vector<Lane::Packet> packets;
  };

  const Seat* seat_of(SessionId session);
  [[nodiscard]] u32 room_of(size_t lane) const;
  void match();
  void decide_in(size_t lane);
  void publish(LaneSet settled);
  void merge_events();

  EngineState& state_;
  Team& team_;
  size_t lane_packets_;
  EventBuffer& events_;
  EventSink& sink_;
  std::vector<Docket> dockets_;
  Matcher matcher_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::vector<Inbox> inboxes_;
  Slab<Seat> seats_;  // by slot
  LaneSet busy_;
  u32 packets_ = 0;
  u32 spare_orders_ = 0;  // that the round cannot use up
  bool alone_ = false;    // its one packet depends on other lanes' settlement
  std::vector<std::pair<u64, Event>> merged_;
  LaneCounters counters_;
};

}  // namespace sunbook
