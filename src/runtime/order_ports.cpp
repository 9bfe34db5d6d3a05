#include "runtime/order_ports.hpp"

#include <sys/epoll.h>

namespace sunbook {

OrderPorts::Port::Port(const Address& address, u8 number, const Port* first)
    : lane(number), socket(address), from_own(socket), from_first(first != nullptr ? first->socket : socket) {
  socket.measure_waits();
}

void OrderPorts::Port::send(std::span<const Datagram> datagrams) {
  const auto way_of = [&](const Datagram& one) -> DatagramSink* {
    if (one.lane != lane) return &from_first;
    return bypass && bypass->knows(one.peer) ? static_cast<DatagramSink*>(bypass.get()) : &from_own;
  };
  while (!datagrams.empty()) {
    DatagramSink* way = way_of(datagrams.front());
    const auto end = std::ranges::find_if(datagrams, [&](const Datagram& one) { return way_of(one) != way; });
    way->send({datagrams.begin(), end});
    datagrams = {end, datagrams.end()};
  }
}

// The kernel still gets what the bypass leaves to it.
void OrderPorts::Port::read(bool from_kernel) {
  arrived.clear();
  if (bypass) arrived.append_range(bypass->receive());
  if (from_kernel) arrived.append_range(socket.receive());
  for (Datagram& datagram : arrived) datagram.lane = lane;
}

OrderPorts::OrderPorts(const NodeConfig& config, Team& team)
    : team_(team), watch_(epoll_create1(EPOLL_CLOEXEC), "cannot watch the order ports") {
  const u32 lanes = config.lanes.count;
  if (config.xdp) program_ = std::make_unique<XdpProgram>(*config.xdp, config.listen.orders, lanes);
  for (Address address = config.listen.orders; ports_.size() < lanes; ++address.port) {
    const auto lane = static_cast<u8>(ports_.size());
    Port& port = ports_.emplace_back(address, lane, ports_.empty() ? nullptr : &ports_.front());
    if (lanes == 1 && !program_) {
      only_ = &port.socket;
      return;
    }
    watch(port.socket.fd(), lane);
    if (!program_) continue;
    port.bypass = std::make_unique<XdpSocket>(*program_, lane, address);
    watch(port.bypass->fd(), max_lanes + lane);
  }
}

void OrderPorts::watch(int descriptor, u64 name) const {
  epoll_event event{.events = EPOLLIN, .data = {.u64 = name}};
  if (epoll_ctl(watch_.get(), EPOLL_CTL_ADD, descriptor, &event) != 0)
    fail_system("cannot watch an order port");
}

std::vector<DatagramSink*> OrderPorts::sinks() {
  std::vector<DatagramSink*> all;
  all.reserve(ports_.size());
  for (Port& port : ports_) all.push_back(&port);
  return all;
}

std::span<const Datagram> OrderPorts::receive() {
  if (only_ != nullptr) {
    const auto datagrams = only_->receive();
    drained_ = only_->drained();
    return datagrams;
  }
  std::array<epoll_event, size_t{2} * max_lanes> events;
  const int count = epoll_wait(watch_.get(), events.data(), events.size(), 0);
  LaneSet ready;
  LaneSet from_kernel;
  for (const epoll_event& event : std::span(events).first(static_cast<size_t>(std::max(count, 0)))) {
    const u64 name = event.data.u64;
    ready.add(name % max_lanes);
    if (name < max_lanes) from_kernel.add(name);
  }
  team_.run(ready, [&](size_t lane) { ports_[lane].read(from_kernel.has(lane)); });
  drained_ = ready.empty();
  arrived_.clear();
  ready.for_each([&](size_t lane) { arrived_.append_range(ports_[lane].arrived); });
  return arrived_;
}

}  // namespace sunbook
