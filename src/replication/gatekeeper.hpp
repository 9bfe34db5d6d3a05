#pragma once

#include "core/throttle.hpp"
#include "peer/membership.hpp"

namespace sunbook {

// Turns away what a peer has no business sending, or sends too much of, before it costs anything.
class Gatekeeper {
 public:
  explicit Gatekeeper(const PeerContext& context) : context_(context) {}

  bool admit(NodeId from, const PeerMessage& message, Time now);
  // No honest node sends a bad signature, so one that has is not listened to for a while.
  void mute(NodeId peer, Time now) { peers_[peer.value].muted_until = now + context_.timing.leisure() * 10; }

 private:
  struct Peer {
    Time muted_until;
    std::array<Throttle, std::variant_size_v<PeerMessage>> throttles{};
  };

  const PeerContext& context_;
  std::vector<Peer> peers_{max_nodes + 1};
};

}  // namespace sunbook
