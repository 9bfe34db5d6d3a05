#pragma once

#include "peer/membership.hpp"
#include "protocol/outbox.hpp"

namespace sunbook {

// Numbers, tags and sends one thread's messages to peers, in fragments if need be.
class PeerOutlet final : public PeerSender {
 public:
  PeerOutlet(const Membership& membership, Channel channel, DatagramSink& network, u64 last_number = 0)
      : membership_(membership),
        channel_(channel),
        peers_(max_nodes + 1, {.numbers = {last_number, last_number}}),
        outbox_(network) {}

  // Until a handshake has given a peer its key, what is sent to it is lost.
  void set_key(NodeId peer, const TagKey& key) { peers_[peer.value].key = key; }

  void send(NodeId to, const PeerMessage& message) override { send_on(channel_, to, message, {}); }
  void send_quietly(NodeId to, const PeerMessage& message) override {
    send_on(Channel::frames, to, message, {});
  }
  void send_by(size_t path, NodeId to, const PeerMessage& message) override {
    send_on(channel_, to, message, path);
  }
  // The key must last until the flush.
  void send_hello(NodeId to, const Hello& hello, const TagKey& key);
  void flush() override { outbox_.flush(); }

 private:
  struct Peer {
    std::optional<TagKey> key;
    std::array<u64, 2> numbers{};  // on its own channel, and of frames
  };

  void send_on(Channel channel, NodeId to, const PeerMessage& message, std::optional<size_t> path);
  void put(NodeId to, const TagKey& key, std::optional<size_t> path, const PeerHeader& header,
           const auto& body);

  const Membership& membership_;
  Channel channel_;
  std::vector<Peer> peers_;
  Outbox outbox_;
};

}  // namespace sunbook
