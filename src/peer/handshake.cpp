#include "peer/handshake.hpp"

namespace sunbook {

Handshake::Handshake(const Membership& membership, NodeId peer, const Secret& entropy, const Timing& timing)
    : membership_(membership),
      peer_(peer),
      timing_(timing),
      entropy_(keyed_hash(entropy, {encode(peer)})),
      shared_(shared_secret(membership.keys.exchange, membership.venue.node(peer).exchange_key).value()),
      hello_keys_(derive_keys(0, 0)),
      incarnation_(load<u64>(entropy_.data()) | 1U) {}

Handshake::Keys Handshake::derive_keys(u64 own, u64 theirs) const {
  const auto key = [&](NodeId from, u64 sender, NodeId to, u64 receiver) {
    const Bytes ends = encode(std::array<u64, 4>{from.value, sender, to.value, receiver});
    return load<TagKey>(derive("sunbook v1 peer link", {membership_.venue.id(), shared_, ends}).data());
  };
  return {.to = key(membership_.self, own, peer_, theirs), .from = key(peer_, theirs, membership_.self, own)};
}

// It changes with each incarnation that is believed, so an old hello cannot bring an earlier one back.
u64 Handshake::challenge() const { return load<u64>(keyed_hash(entropy_, {encode(rounds_)}).data()); }

bool Handshake::receive(ByteView datagram, Drops& drops) {
  const ByteView tagged = datagram.first(datagram.size() - sizeof(Tag));
  Reader reader(tagged.subspan(peer_header_size));
  const Hello hello{.oldest_version = reader.read<u16>(),
                    .newest_version = reader.read<u16>(),
                    .venue = reader.read<Hash>()};
  const auto whole = decode<Hello>(tagged.subspan(peer_header_size));
  const auto refused = [&](Drop reason) {
    drops.count(reason);
    trouble_ = reason;
    return false;
  };
  if (!reader.ok()) return refused(Drop::malformed);
  if (hello.venue != membership_.venue.id()) return refused(Drop::wrong_genesis);
  if (hello.oldest_version > peer_version || hello.newest_version < peer_version)
    return refused(Drop::wrong_version);
  if (siphash(hello_keys_.from, tagged) != load<Tag>(&datagram[tagged.size()])) return refused(Drop::bad_tag);
  if (!whole || whole->incarnation == 0) return refused(Drop::malformed);

  trouble_.reset();
  echo_ = whole->challenge;
  const bool fresh = whole->incarnation != known_ && whole->echo == challenge();
  if (fresh) {
    known_ = whole->incarnation;
    ++rounds_;
    keys_ = derive_keys(incarnation_, known_);
  }
  due_ = due_ || whole->known != incarnation_ || whole->incarnation != known_;
  return fresh;
}

Time Handshake::tick(PeerOutlet& outlet, Time now) {
  if (!due_ && keys_) return never;
  const Duration pace = membership_.is_far(peer_) ? far_period / 8 : timing_.retry();
  if ((due_ || (!keys_ && now >= next_call_)) && hellos_.admit(now, pace, pace * 4)) {
    const Hello hello{.venue = membership_.venue.id(),
                      .incarnation = incarnation_,
                      .challenge = challenge(),
                      .echo = echo_,
                      .known = known_};
    outlet.send_hello(peer_, hello, hello_keys_.to);
    due_ = false;
    next_call_ = now + (membership_.is_far(peer_) ? far_period / 2 : timing_.leisure() / 4);
  }
  if (due_) return now + pace;
  return keys_ ? never : std::max(next_call_, now + pace);
}

}  // namespace sunbook
