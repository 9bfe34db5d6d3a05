#pragma once

#include "core/throttle.hpp"
#include "peer/peer_outlet.hpp"

namespace sunbook {

// The handshake with one peer. It proves that the peer holds the key that the venue lists, has the same
// genesis and a version in common, and is running now. The keys that it gives hold for these two processes
// alone, so nothing recorded earlier can be replayed.
class Handshake {
 public:
  struct Keys {
    TagKey to;
    TagKey from;
  };

  // `entropy` must be secret, and new in each process.
  Handshake(const Membership& membership, NodeId peer, const Secret& entropy, const Timing& timing);

  // `datagram` is whole. True if the peer has new keys.
  bool receive(ByteView datagram, Drops& drops);
  // A datagram in the peer's name failed its check, so the peer may have restarted.
  void doubt() { due_ = true; }
  Time tick(PeerOutlet& outlet, Time now);

  [[nodiscard]] const std::optional<Keys>& keys() const { return keys_; }
  // Why the last hello was refused. Only a hint, since a stranger can send one too.
  [[nodiscard]] std::optional<Drop> trouble() const { return trouble_; }

 private:
  [[nodiscard]] Keys derive_keys(u64 own, u64 theirs) const;
  [[nodiscard]] u64 challenge() const;

  const Membership& membership_;
  NodeId peer_;
  Timing timing_;
  Secret entropy_;
  Secret shared_;
  Keys hello_keys_;
  u64 incarnation_;
  u64 known_ = 0;  // the peer's incarnation
  u64 rounds_ = 0;
  u64 echo_ = 0;
  std::optional<Keys> keys_;
  std::optional<Drop> trouble_;
  bool due_ = false;
  Time next_call_;
  Throttle hellos_;
};

}  // namespace sunbook
