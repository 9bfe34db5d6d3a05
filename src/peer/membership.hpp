#pragma once

#include "core/address.hpp"
#include "protocol/peer.hpp"
#include "protocol/timing.hpp"

namespace sunbook {

// Who a node is, and where the others are.
struct Membership {
  const Venue& venue;
  NodeId self;
  NodeKeys keys;
  std::vector<Address> addresses;  // by node
};

class PeerSender : public Interface {
 public:
  // It leaves by the next flush at the latest, and may be lost.
  virtual void send(NodeId to, const PeerMessage& message) = 0;
  // The same, but it does not wake the receiver.
  virtual void send_quietly(NodeId to, const PeerMessage& message) { send(to, message); }
  virtual void flush() = 0;
};

// What every state machine that talks to peers is given.
struct PeerContext {
  const Membership& membership;
  const Venue& venue;
  Timing timing;
  PeerSender& sender;
  Drops& drops;

  void send_to(std::span<const NodeId> nodes, const PeerMessage& message) const {
    for (const NodeId node : nodes) {
      if (node != membership.self) sender.send(node, message);
    }
  }
};

}  // namespace sunbook
