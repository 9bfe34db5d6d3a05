#pragma once

#include <functional>

#include "protocol/outbox.hpp"
#include "protocol/peer.hpp"

namespace sunbook {

class PeerSender : public Interface {
 public:
  // The message must fit a datagram. It leaves by the next flush at the latest, and may be lost.
  virtual void send(NodeId to, const PeerMessage& message) = 0;
  virtual void flush() = 0;
};

inline bool fits_a_datagram(const PeerMessage& message) {
  return sizeof(PeerHeader) + encoded_size(message) + sizeof(Tag) <= max_datagram;
}

// Who a node is, and where the others are.
struct Membership {
  const Venue& venue;
  NodeId self;
  NodeKeys keys;
  std::vector<Address> addresses;  // by node
};

// Tags and checks the datagrams between nodes, under a key for each pair and direction.
class PeerLink final : public PeerSender {
 public:
  using Handler = std::function<void(NodeId from, const PeerMessage&)>;

  PeerLink(const Membership& membership, DatagramSink& network);

  void send(NodeId to, const PeerMessage& message) override;
  void flush() override { outbox_.flush(); }

  // Returns how many were dropped, as forged or malformed.
  size_t receive(std::span<const Datagram> datagrams, const Handler& handle);

 private:
  struct Peer {
    Address address;
    TagKey to;
    TagKey from;
  };

  NodeId self_;
  std::vector<Peer> peers_;
  Outbox outbox_;
  std::vector<TagJob> jobs_;
  std::vector<Tag> tags_;
};

}  // namespace sunbook
