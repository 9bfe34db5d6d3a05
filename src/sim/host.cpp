#include "sim/host.hpp"

namespace sunbook::sim {
namespace {

enum ThreadName : u8 { log_thread, state_thread, archive_thread, trade_thread };

constexpr size_t socket_capacity = 2000;

}  // namespace

void ShuffledTeam::run(LaneSet lanes, Job job) {
  std::vector<size_t> left;
  lanes.for_each([&](size_t lane) { left.push_back(lane); });
  for (; !left.empty(); left.pop_back()) {
    if (left.size() > 1) std::swap(left.back(), left[random_.below(left.size())]);
    job(left.back());
  }
}

Host::Host(Ground& ground, const SignatureScheme& scheme, NodeConfig node_config, const NodeKeys& node_keys)
    : machine(ground.network.add_machine(node_config.identity.home)),
      config(std::move(node_config)),
      keys(node_keys),
      ground_(ground),
      scheme_(scheme),
      peer_socket_(machine, config.listen.peer, [this](Packet packet) { send(std::move(packet)); }),
      team_(ground.random) {
  threads_.emplace_back(*this, [](Node& whole) -> Part& { return whole.log(); });
  threads_.emplace_back(*this, [](Node& whole) -> Part& { return whole.state(); });
  threads_.emplace_back(*this, [](Node& whole) -> Part& { return whole.archive(); });
  threads_.emplace_back(*this, [](Node& whole) -> Part& { return whole.trade(); });
  for (const Address& address : {config.listen.peer, config.listen.second}) {
    if (address.known())
      ground.network.listen(machine, address,
                            [this](Packet packet) { arrive(threads_[log_thread], std::move(packet)); });
  }
  for (Address port = config.listen.orders; order_sockets_.size() < config.lanes.count; ++port.port) {
    order_sockets_.emplace_back(machine, config.listen.orders,
                                [this](Packet packet) { send(std::move(packet)); });
    ground.network.listen(machine, port,
                          [this](Packet packet) { arrive(threads_[trade_thread], std::move(packet)); });
  }
}

void Host::start() {
  if (node) return;
  failure.clear();
  std::vector<DatagramSink*> clients;
  clients.reserve(order_sockets_.size());
  for (Socket& socket : order_sockets_) clients.push_back(&socket);
  try {
    node = std::make_unique<Node>(
        config, venue_.emplace(config.genesis, scheme_), keys, hash({encode(ground_.random.next())}),
        NodePorts{.disk = disk,
                  .log_to_peers = peer_socket_,
                  .trade_to_peers = peer_socket_,
                  .trade_to_clients = clients,
                  .log_mail = threads_[log_thread],
                  .state_mail = threads_[state_thread],
                  .archive_mail = threads_[archive_thread],
                  .trade_mail = threads_[trade_thread],
                  .state_team = team_,
                  .trade_team = team_,
                  .censors = [this](SessionId session) { return session == censored; }});
    resume();
  } catch (const Failure& why) {
    fail(why);
  }
}

void Host::kill() {
  for (Thread& thread : threads_) {
    thread.tasks.clear();
    thread.packets.clear();
  }
  node.reset();
  held_.clear();
  paused_ = false;
  sends_left = ~u64{0};
}

void Host::cut_power() {
  kill();
  disk.cut_power(ground_.random);
}

void Host::fail(const Failure& why) {
  cut_power();
  failure = why.what();
  if (on_failure) on_failure();
}

void Host::resume() {
  paused_ = false;
  for (Thread& thread : threads_) thread.wake();
}

void Host::free_lanes() {
  stalled_ = {};
  threads_[trade_thread].packets.append_range(std::exchange(held_, {}));
  threads_[trade_thread].wake();
}

void Host::send(Packet packet) {
  if (sends_left-- == 0) throw Failure(std::string(died_sending));
  if (!on_send || on_send(packet)) ground_.network.send(std::move(packet));
}

void Host::arrive(Thread& thread, Packet packet) {
  if (!node || thread.packets.size() == socket_capacity) return;
  if (on_receive && !paused_) on_receive(packet);
  if (takes_orders_at(packet.to) && stalled_.has(lane_at(packet.to))) {
    packet.held_since = ground_.scheduler.now();
    if (held_.size() < socket_capacity) held_.push_back(std::move(packet));
    return;
  }
  const bool quiet = &thread == &threads_[log_thread] && !packet.bytes.empty() &&
                     packet.bytes.front() == std::to_underlying(Channel::frames);
  thread.packets.push_back(std::move(packet));
  if (!quiet) thread.wake();
}

Host::Thread::Thread(Host& host, Part& (*part_of)(Node&))
    : host_(host), part_of_(part_of), alarm_(host.ground_.scheduler, [this] { run(); }) {}

void Host::Thread::post(Task task) {
  tasks.push_back(std::move(task));
  wake();
}

void Host::Thread::wake() {
  Ground& ground = host_.ground_;
  const u64 stretch = ground.random.below(64) == 0 ? 10 : 1;
  alarm_.set(ground.scheduler.now() + Duration{1 + ground.random.below(ground.wake_up.value * stretch)});
}

void Host::Thread::run() {
  if (!host_.running()) return;
  Part& part = part_of_(*host_.node);
  const Time now = host_.clock();
  try {
    const std::vector<Packet> arrived = std::exchange(packets, {});
    std::vector<Datagram> datagrams;
    datagrams.reserve(arrived.size());
    for (const Packet& packet : arrived) {
      datagrams.push_back(
          {.bytes = packet.bytes,
           .peer = packet.from,
           .waited = host_.ground_.scheduler.now() - packet.held_since,
           .lane = static_cast<u8>(host_.takes_orders_at(packet.to) ? host_.lane_at(packet.to) : 0)});
    }
    std::ranges::stable_sort(datagrams, {}, &Datagram::lane);
    if (!datagrams.empty()) part.receive(datagrams, now);
    for (Task& task : std::exchange(tasks, {})) task(now);
    const Time due = part.tick(now);
    if (due != never) alarm_.set(host_.ground_.scheduler.now() + std::max(due - now, micros(1)));
  } catch (const Failure& why) {
    if (host_.after_step) host_.after_step();
    host_.fail(why);
    return;
  }
  if (host_.after_step) host_.after_step();
}

}  // namespace sunbook::sim
