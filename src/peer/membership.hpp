#pragma once

#include "core/address.hpp"
#include "protocol/peer.hpp"
#include "protocol/timing.hpp"

namespace sunbook {

namespace chain {
class Tribunal;
}

// Who a node is, and where the others are.
struct Membership {
  const Venue& venue;
  NodeId self;
  NodeKeys keys;
  std::vector<NodeAddresses> addresses;  // of the genesis's nodes

  [[nodiscard]] GroupId group() const { return venue.node(self).group; }
  // These are for a node that the venue knows.
  [[nodiscard]] const NodeAddresses& addresses_of(NodeId node) const {
    return node.value < addresses.size() ? addresses[node.value] : venue.find(node)->addresses;
  }
  [[nodiscard]] bool is_far(NodeId node) const { return venue.node(node).home != venue.node(self).home; }
};

class PeerSender : public Interface {
 public:
  // It leaves by the next flush at the latest, and may be lost. To another home it takes both paths.
  virtual void send(NodeId to, const PeerMessage& message) = 0;
  // The same, but it does not wake the receiver.
  virtual void send_quietly(NodeId to, const PeerMessage& message) { send(to, message); }
  // The same, by path 0 or 1 alone.
  virtual void send_by(size_t /*path*/, NodeId to, const PeerMessage& message) { send(to, message); }
  virtual void flush() = 0;
};

// What every state machine that talks to peers is given.
struct PeerContext {
  const Membership& membership;
  const Venue& venue;
  Timing timing;
  PeerSender& sender;
  Drops& drops;
  chain::Tribunal* tribunal = nullptr;  // a chain's voter has one

  void send_to(std::span<const NodeId> nodes, const PeerMessage& message) const {
    for (const NodeId node : nodes) {
      if (node != membership.self) sender.send(node, message);
    }
  }
};

}  // namespace sunbook
