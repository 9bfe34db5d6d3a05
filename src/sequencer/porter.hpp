#pragma once

#include "sequencer/counters.hpp"
#include "sequencer/disconnect_watch.hpp"
#include "sequencer/fair_share.hpp"
#include "sequencer/herald.hpp"

namespace sunbook {

// Nothing unless it is well formed, and has none of chain mode's fields.
inline std::optional<Request> parse_from_client(ByteView bytes) {
  const auto request = Request::parse(bytes);
  return request && request->committee_tag() == 0 && request->header().interval == 0 ? request : std::nullopt;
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
};

}  // namespace sunbook
