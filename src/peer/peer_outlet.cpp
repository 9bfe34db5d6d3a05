#include "peer/peer_outlet.hpp"

namespace sunbook {

void PeerOutlet::send_on(Channel channel, NodeId to, const PeerMessage& message) {
  Peer& peer = peers_[to.value];
  if (!peer.key) return;
  const auto put = [&](const PeerMessage& whole, size_t size) {
    const PeerHeader header{
        .channel = channel, .from = membership_.self, .number = ++peer.numbers[channel == channel_ ? 0 : 1]};
    encode_at(
        encode_at(outbox_.add(membership_.addresses[to.value], *peer.key, peer_header_size + size), header),
        whole);
  };
  const size_t size = encoded_size(message);
  if (peer_header_size + size + sizeof(Tag) <= max_datagram) {
    put(message, size);
    return;
  }
  const Bytes bytes = encode(message);
  const auto id = load<u64>(hash({bytes}).data());
  for (u32 offset = 0; offset < size; offset += max_slice) {
    const PeerMessage fragment =
        Fragment{.message = id,
                 .size = static_cast<u32>(size),
                 .offset = offset,
                 .bytes = ByteView(bytes).subspan(offset, std::min(max_slice, size - offset))};
    put(fragment, encoded_size(fragment));
  }
}

void PeerOutlet::send_hello(NodeId to, const Hello& hello, const TagKey& key) {
  u8* out = outbox_.add(membership_.addresses[to.value], key, peer_header_size + encoded_size(hello));
  encode_at(encode_at(out, PeerHeader{.channel = Channel::hello, .from = membership_.self}), hello);
}

}  // namespace sunbook
