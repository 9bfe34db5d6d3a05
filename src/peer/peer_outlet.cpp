#include "peer/peer_outlet.hpp"

namespace sunbook {

// Both paths carry one number, so the receiver takes whichever copy comes first.
void PeerOutlet::put(NodeId to, const TagKey& key, std::optional<size_t> path, const PeerHeader& header,
                     const auto& body) {
  const NodeAddresses& addresses = membership_.addresses_of(to);
  const size_t size = peer_header_size + encoded_size(body);
  const bool two_paths = addresses.second.known() && membership_.is_far(to);
  if (!two_paths || path != 1U) encode_at(encode_at(outbox_.add(addresses.peer, key, size), header), body);
  if (two_paths && path != 0U) encode_at(encode_at(outbox_.add(addresses.second, key, size), header), body);
}

void PeerOutlet::send_on(Channel channel, NodeId to, const PeerMessage& message, std::optional<size_t> path) {
  Peer& peer = peers_[to.value];
  if (!peer.key) return;
  const auto send_whole = [&](const PeerMessage& whole) {
    const u64 number = ++peer.numbers[channel == channel_ ? 0 : 1];
    put(to, *peer.key, path, {.channel = channel, .from = membership_.self, .number = number}, whole);
  };
  const size_t size = encoded_size(message);
  if (peer_header_size + size + sizeof(Tag) <= max_datagram) {
    send_whole(message);
    return;
  }
  const Bytes bytes = encode(message);
  const auto id = load<u64>(hash({bytes}).data());
  for (u32 offset = 0; offset < size; offset += max_slice) {
    send_whole(Fragment{.message = id,
                        .size = static_cast<u32>(size),
                        .offset = offset,
                        .bytes = ByteView(bytes).subspan(offset, std::min(max_slice, size - offset))});
  }
}

void PeerOutlet::send_hello(NodeId to, const Hello& hello, const TagKey& key) {
  put(to, key, {}, {.channel = Channel::hello, .from = membership_.self}, hello);
}

}  // namespace sunbook
