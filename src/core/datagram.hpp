// How state machines meet a network, real or simulated.
#pragma once

#include <span>

#include "core/address.hpp"
#include "core/bytes.hpp"
#include "core/interface.hpp"
#include "core/time.hpp"

namespace sunbook {

// Fits an Ethernet frame under IPv4 or IPv6, with room for a tunnel.
inline constexpr size_t max_datagram = 1400;

struct Datagram {
  ByteView bytes;
  Address peer;     // where it came from, or where it goes
  Duration waited;  // since it reached this machine
  u8 lane{};        // whose port of a sequencer it came to, or leaves from
};

class DatagramSink : public Interface {
 public:
  // The bytes are valid only during the call. Any datagram may be lost.
  virtual void send(std::span<const Datagram> datagrams) = 0;
};

}  // namespace sunbook
