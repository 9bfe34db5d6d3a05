#pragma once

#include "sequencer/counters.hpp"
#include "sequencer/disconnect_watch.hpp"
#include "sequencer/fair_share.hpp"
#include "sequencer/herald.hpp"

namespace sunbook {

// Nothing unless it is well formed, and has chain mode's fields only on a chain.
inline std::optional<Request> parse_from_client(ByteView bytes, const EngineState& state) {
  const auto request = Request::parse(bytes);
  return request && (state.escrow || (request->committee_tag() == 0 && request->header().interval == 0))
             ? request
             : std::nullopt;
}

// On a chain a session may be bound to one host.
inline bool may_come_from(const EngineState& state, SessionId session, const Address& from) {
  if (!state.escrow) return true;
  const Address& bound = state.escrow->pledges[state.slot_of(session)].bound;
  return !bound.known() || (bound.ip == from.ip && bound.version == from.version);
}

// One lane's door. It decides which packets are logged, and answers the rest.
class alignas(apart) Porter {
 public:
  // What all porters share. Each touches only its own sessions there.
  struct House {
    const EngineState& state;
    const Timing& timing;
    Responder& responder;
    Herald& herald;
    DisconnectWatch& watch;
  };

  struct Moment {
    Time now;
    Epoch epoch;   // that is being traded
    Duration lag;  // of finality
    bool halted;
    // In chain mode: how long the epoch has lasted by the next stamp, and its chains' length.
    Duration elapsed;
    u32 length{};
  };

  Porter(const House& house, u8 lane);

  // Sorts at most `most_lane_packets` into those that are admitted, stray or refused. The lists point into
  // the datagrams.
  void screen(std::span<const Datagram> datagrams, const Moment& moment);
  // Once the engine has run what was admitted.
  void turn_away(Time now);

  [[nodiscard]] bool has_refusals() const { return !refused_.empty(); }
  [[nodiscard]] const SequencerCounters& counters() const { return counters_; }

  std::vector<Request> admitted;
  std::vector<Datagram> strays;  // for another lane or epoch

 private:
  struct Arrival {
    const Datagram* datagram;
    SessionLink* link;
    bool stale;  // its committee tag would not be accepted
    bool early;  // it came before its turn
  };

  void screen_batch(std::span<const Datagram> datagrams, const Moment& moment);
  bool admit(const Request& request, SessionLink& link, const Datagram& datagram, const Moment& moment);
  void hear(SessionLink& link, const Datagram& datagram, Time now);
  void refuse(const Request& request, const Arrival& arrival);
  [[nodiscard]] PacketSeq next_of(const SessionLink& link) const {
    return std::max(state_.session(link.session).next_packet, link.admitted + 1);
  }
  void answer_poll(const Request& request, SessionLink& link, const Datagram& datagram, Time now);

  const EngineState& state_;
  const Timing& timing_;
  Responder& responder_;
  Herald& herald_;
  DisconnectWatch& watch_;
  u8 lane_;
  FairShare share_;
  u32 batch_ = 0;
  std::vector<Arrival> refused_;
  SequencerCounters counters_;
  Duration elapsed_;
};

}  // namespace sunbook
