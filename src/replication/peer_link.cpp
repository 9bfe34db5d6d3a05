#include "replication/peer_link.hpp"

namespace sunbook {

PeerLink::PeerLink(const Membership& membership, DatagramSink& network)
    : self_(membership.self), outbox_(network) {
  const Venue& venue = membership.venue;
  for (const NodeIdentity& node : venue.genesis().nodes) {
    const auto other = static_cast<u8>(peers_.size());
    const Secret shared = shared_secret(membership.keys.exchange, node.exchange_key).value();
    const auto key = [&](u8 from, u8 to) {
      return load<TagKey>(derive("sunbook v1 peer link", {venue.id(), shared, std::array{from, to}}).data());
    };
    peers_.push_back({.address = membership.addresses.at(other),
                      .to = key(self_.value, other),
                      .from = key(other, self_.value)});
  }
}

void PeerLink::send(NodeId to, const PeerMessage& message) {
  invariant(fits_a_datagram(message));
  const Peer& peer = peers_[to.value];
  u8* out = outbox_.add(peer.address, peer.to, sizeof(PeerHeader) + encoded_size(message));
  encode_at(encode_at(out, PeerHeader{.from = self_}), message);
}

size_t PeerLink::receive(std::span<const Datagram> datagrams, const Handler& handle) {
  jobs_.clear();
  for (const Datagram& datagram : datagrams) {
    const ByteView bytes = datagram.bytes;
    if (bytes.size() <= sizeof(PeerHeader) + sizeof(Tag) || bytes.size() > max_datagram) continue;
    const auto header = load<PeerHeader>(bytes.data());
    if (header.version != PeerHeader{}.version || header.from.value >= peers_.size()) continue;
    jobs_.push_back(
        {.key = &peers_[header.from.value].from, .message = bytes.first(bytes.size() - sizeof(Tag))});
  }
  tags_.resize(jobs_.size());
  siphash_many(jobs_, tags_);

  size_t dropped = datagrams.size();
  for (size_t i = 0; i < jobs_.size(); ++i) {
    const ByteView tagged = jobs_[i].message;
    if (tags_[i] != load<Tag>(tagged.data() + tagged.size())) continue;
    if (const auto message = decode<PeerMessage>(tagged.subspan(sizeof(PeerHeader)))) {
      --dropped;
      handle(load<PeerHeader>(tagged.data()).from, *message);
    }
  }
  return dropped;
}

}  // namespace sunbook
