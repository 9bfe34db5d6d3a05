#include "sim/network.hpp"

#include "core/codec.hpp"

namespace sunbook::sim {

void Network::listen(Machine machine, const Address& address, std::function<void(Packet)> deliver) {
  listeners_.emplace(address.port, Listener{.machine = machine, .deliver = std::move(deliver)});
}

void Network::mend(Machine from, Machine to) {
  if (const auto cut = cuts_.find({from, to}); cut != cuts_.end() && --cut->second == 0) cuts_.erase(cut);
}

// Nothing if the way is cut. A path's jitter has a long tail, but it keeps its datagrams in order.
std::optional<Duration> Network::distance(const Packet& packet, Machine to) {
  const HomeId source = homes_[packet.sender];
  const HomeId target = homes_[to];
  if (source == target) return Duration{};
  const bool second = packet.to.port / 1000 * 1000 == Wan::second_ports;
  if ((second || packet.to.port < 2000) && wan.cuts.contains({source, target, second ? 1 : 0}))
    return std::nullopt;
  const Duration jitter = micros(random_.below(random_.percent(1) ? 1000 : 50));
  Time& arrival = last_arrivals_[{packet.sender, packet.to.port}];
  arrival =
      std::max(arrival, scheduler_.now() + wan.one_way[source.value][target.value] * wan.stretch + jitter);
  return arrival - scheduler_.now();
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
    const auto far = distance(packet, listener.machine);
    if (!far) continue;
    const auto post = [&](Packet copy, Duration extra) {
      scheduler_.after(*far + weather.delay + extra,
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
    Address from = address;
    from.port += datagram.lane;
    out_({.sender = machine_, .from = from, .to = datagram.peer, .bytes = {std::from_range, datagram.bytes}});
  }
}

}  // namespace sunbook::sim
