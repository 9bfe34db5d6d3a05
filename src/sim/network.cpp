#include "sim/network.hpp"

#include "core/codec.hpp"

namespace sunbook::sim {

void Network::listen(Machine machine, const Address& address, std::function<void(Packet)> deliver) {
  listeners_.emplace(address.port, Listener{.machine = machine, .deliver = std::move(deliver)});
}

void Network::mend(Machine from, Machine to) {
  if (const auto cut = cuts_.find({from, to}); cut != cuts_.end() && --cut->second == 0) cuts_.erase(cut);
}

void Network::send(Packet packet) {
  // Every datagram ends in a tag, or in two, which stand for the rest of it.
  trace_ = scramble(trace_ ^ scheduler_.now().value) + packet.to.port;
  for (const u8 byte : ByteView(packet.bytes).last(std::min<size_t>(16, packet.bytes.size())))
    trace_ = trace_ * 31 + byte;
  if (blocks && blocks(packet)) return;

  for (auto [one, end] = listeners_.equal_range(packet.to.port); one != end; ++one) {
    const Listener& listener = one->second;
    if (cuts_.contains({packet.sender, listener.machine}) || random_.percent(weather.loss_percent)) continue;
    const auto post = [&](Packet copy, Duration extra) {
      scheduler_.after(weather.delay + extra,
                       [&listener, sent = std::move(copy)]() mutable { listener.deliver(std::move(sent)); });
    };
    if (random_.percent(weather.duplicate_percent)) post(packet, micros(random_.below(300'000)));
    Packet copy = packet;
    if (random_.percent(weather.corrupt_percent) && !copy.bytes.empty())
      copy.bytes[random_.below(copy.bytes.size())] ^= static_cast<u8>(random_.between(1, 255));
    post(std::move(copy), {random_.below(weather.jitter.value + 1)});
  }
}

void Socket::send(std::span<const Datagram> datagrams) {
  for (const Datagram& datagram : datagrams) {
    if (datagram.bytes.size() > max_datagram) throw Violation("a datagram is too large");
    out_({.sender = machine_,
          .from = address,
          .to = datagram.peer,
          .bytes = {std::from_range, datagram.bytes}});
  }
}

}  // namespace sunbook::sim
