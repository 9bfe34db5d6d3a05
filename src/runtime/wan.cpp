#include "runtime/wan.hpp"

#include <ranges>
#include "runtime/clock.hpp"

namespace sunbook {

WanSender::WanSender(const NodeConfig& config, const Venue& venue, const UdpSocket& first,
                     const UdpSocket& second)
    : config_(config),
      venue_(venue),
      at_once_{UdpSender(first), UdpSender(second)},
      later_{UdpSender(first), UdpSender(second)} {
  if (!std::ranges::all_of(config.wan_delays, &Duration::zero))
    releaser_ = std::jthread([this](const std::stop_token& stop) { release(stop); });
}

WanSender::Way WanSender::way_to(const Address& to) {
  if (const auto known = std::ranges::find(ways_, to, &Way::to); known != ways_.end()) return *known;
  Way way{.to = to, .path = 0};
  for (const NodeId node : venue_.all_nodes()) {
    const NodeAddresses& addresses =
        node.value < config_.nodes.size() ? config_.nodes[node.value] : venue_.find(node)->addresses;
    if (to == addresses.peer || to == addresses.second)
      way = {.to = to,
             .path = to == addresses.second ? 1U : 0U,
             .delay = config_.wan_delays[venue_.node(node).home.value]};
  }
  return ways_.emplace_back(way);
}

void WanSender::send(std::span<const Datagram> datagrams) {
  const Time now = clock_now();
  for (const auto run : datagrams | std::views::chunk_by([](const Datagram& a, const Datagram& b) {
                          return a.peer == b.peer;
                        })) {
    const Way way = way_to(run.front().peer);
    if (way.delay.zero()) {
      sorted_[way.path].append_range(run);
      continue;
    }
    Held held{.way = way};
    for (const Datagram& datagram : run) {
      held.bytes.append_range(datagram.bytes);
      held.sizes.push_back(datagram.bytes.size());
    }
    const std::scoped_lock lock(mutex_);
    if (const auto added = held_.emplace(now + way.delay, std::move(held)); added == held_.begin())
      earlier_.notify_one();
  }
  for (auto [sender, waiting] : std::views::zip(at_once_, sorted_)) {
    sender.send(waiting);
    waiting.clear();
  }
}

void WanSender::release(const std::stop_token& stop) {
  pthread_setname_np(pthread_self(), "wan");
  set_urgency(Urgency::prompt);
  std::unique_lock lock(mutex_);
  while (earlier_.wait(lock, stop, [this] { return !held_.empty(); }) && !stop.stop_requested()) {
    const Time due = held_.begin()->first;
    if (const Duration left = due - clock_now(); !left.zero()) {
      earlier_.wait_for(lock, stop, std::chrono::nanoseconds(left.value),
                        [&] { return held_.begin()->first < due; });
      continue;
    }
    const Held held = std::move(held_.extract(held_.begin()).mapped());
    lock.unlock();
    std::vector<Datagram> datagrams;
    for (ByteView rest = held.bytes; const size_t size : held.sizes) {
      datagrams.push_back({.bytes = rest.first(size), .peer = held.way.to});
      rest = rest.subspan(size);
    }
    later_[held.way.path].send(datagrams);
    lock.lock();
  }
}

}  // namespace sunbook
