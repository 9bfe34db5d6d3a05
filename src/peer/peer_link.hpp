#pragma once

#include <deque>
#include <functional>

#include <map>
#include "core/assembly.hpp"
#include "peer/handshake.hpp"
#include "peer/replay_window.hpp"

namespace sunbook {

// A node's end of its links: what comes out is from the peer that it names, whole, and not a repeat.
class PeerLink {
 public:
  class Handler : public Interface {
   public:
    virtual void on_message(NodeId from, const PeerMessage& message, Time now) = 0;
    // The peer has started, or started again. Any other outlet needs its key too.
    virtual void on_key(NodeId peer, const TagKey& key) = 0;
  };

  PeerLink(const Membership& membership, const Secret& entropy, const Timing& timing, DatagramSink& network,
           Drops& drops);

  void receive(std::span<const Datagram> datagrams, Handler& handler, Time now);
  Time tick(Time now);

  // Call when the venue may have learned of nodes.
  void add_peers();

  PeerOutlet& outlet() { return outlet_; }
  [[nodiscard]] bool knows(NodeId peer) const { return peers_.contains(peer); }
  [[nodiscard]] const Handshake& handshake(NodeId peer) const { return peers_.at(peer).handshake; }

 private:
  struct Partial {
    u64 message;
    Assembly bytes{2 * max_peer_message};
  };

  struct Peer {
    Handshake handshake;
    std::array<ReplayWindow, 4> windows{};  // by channel
    std::deque<Partial> partials;
  };

  void open(ByteView tagged, Handler& handler, Time now);
  std::optional<Bytes> assemble(Peer& peer, const Fragment& fragment);

  const Membership& membership_;
  Secret entropy_;
  Timing timing_;
  Drops& drops_;
  PeerOutlet outlet_;
  std::map<NodeId, Peer> peers_;
  Time due_;  // of the first handshake
  std::vector<TagJob> jobs_;
  std::vector<Tag> tags_;
};

}  // namespace sunbook
