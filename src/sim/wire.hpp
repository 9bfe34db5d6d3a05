// Reading what nodes send each other. It is tagged, but not secret.
#pragma once

#include "protocol/peer.hpp"
#include "sim/host.hpp"

namespace sunbook::sim {

// Nothing for a hello, or for what goes between a client and a sequencer. It points into the packet.
inline std::optional<PeerMessage> peer_message(const Host& host, const Packet& packet) {
  const ByteView bytes = packet.bytes;
  if ((packet.from != host.config.listen.peer && packet.to != host.config.listen.peer &&
       packet.to != host.config.listen.second) ||
      bytes.size() < peer_header_size + sizeof(Tag) || bytes.front() == std::to_underlying(Channel::hello)) {
    return std::nullopt;
  }
  return decode<PeerMessage>(bytes.subspan(peer_header_size, bytes.size() - peer_header_size - sizeof(Tag)));
}

}  // namespace sunbook::sim
