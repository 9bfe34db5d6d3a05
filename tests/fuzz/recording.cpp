#include "recording.hpp"

#include <spdlog/spdlog.h>

#include "sim/traffic.hpp"
#include "sim/wire.hpp"

namespace sunbook::test {
namespace {

using sim::Host;
using sim::Packet;

class Studio {
 public:
  explicit Studio(Recording& out) : out_(out) {
    out.venue.emplace(world_.venue.genesis(), sim::cheap_signatures());
    world_.network.blocks = [this](const Packet& packet) {
      note_decision(packet);
      return false;
    };
    for (Host& host : world_.hosts) inspector_.watch(host);
  }

  void play() {
    Host& sequencer = world_.hosts[0];
    Host& voter = world_.hosts[1];
    Host& standby = world_.hosts[5];
    Host& observer = world_.hosts[6];
    for (const size_t node : {0U, 1U, 2U, 5U}) start_taped(world_.hosts[node]);
    for (const size_t node : {3U, 4U}) start_repeatably(world_, world_.hosts[node], ++seeds_);
    traffic_.open_for_business();
    trade();
    world_.network.cut(sequencer.machine, voter.machine);
    trade();
    world_.network.mend(sequencer.machine, voter.machine);
    trade();
    end_tape(sequencer);
    sequencer.kill();
    world_.run_until("the standby does not take over", [&] { return standby.leading(); });
    for (const size_t node : {1U, 2U, 5U}) {
      world_.scheduler.run_for(millis(1));
      end_tape(world_.hosts[node]);
    }

    join_late(observer);
    trade();
    world_.run_until("there is no snapshot",
                     [&] { return standby.node->shared().last_snapshot != Height{}; });
    world_.scheduler.run_for(millis(200));
    voter.config.storage.snapshot_gap = 1;
    join_late(voter);
    invariant(voter.node->shared().last_snapshot != Height{});
  }

 private:
  static sim::Shape shape() {
    sim::Shape shape{.observers = 1};
    shape.storage = {
        .segment_bytes = 32'768, .snapshot_bytes = 1, .journal_bytes = 16'384, .page_bytes = 512};
    return shape;
  }

  void trade() {
    traffic_.start(millis(1));
    world_.scheduler.run_for(millis(3));
    traffic_.stop();
    traffic_.settle();
  }

  void join_late(Host& host) {
    host.kill();
    host.disk.files.clear();
    const Height height = inspector_.oracle().tip().height;
    start_taped(host);
    world_.run_until("a node does not catch up", [&] { return host.node->log().tip().height >= height; });
    world_.scheduler.run_for(millis(120));
    end_tape(host);
  }

  void start_taped(Host& host) {
    NodeTape& tape = out_.tapes.emplace_back(
        NodeTape{.config = host.config, .seed = ++seeds_, .start = world_.scheduler.now()});
    running_[host.id()] = &tape;
    host.on_receive = [this, &tape, last = tape.start](const Packet& packet) mutable {
      if (packet.to != tape.config.listen.peer) return;
      const Time now = world_.scheduler.now();
      tape.arrivals.push_back(
          {.wait = static_cast<u32>((now - std::exchange(last, now)).value), .datagram = packet.bytes});
    };
    start_repeatably(world_, host, tape.seed);
  }

  void end_tape(Host& host) {
    running_.at(host.id())->reached = host.node->log().tip().height;
    host.on_receive = nullptr;
  }

  void note_decision(const Packet& packet) {
    const auto message = sim::peer_message(world_.hosts[5], packet);
    if (const auto* decision = message ? std::get_if<Decision>(&*message) : nullptr)
      out_.decisions[decision->block.height] = id_of(world_.venue, decision->block);
  }

  Recording& out_;
  sim::World world_{1, shape()};
  sim::Inspector inspector_{world_};
  sim::Traffic traffic_{world_, inspector_};
  std::map<NodeId, NodeTape*> running_;
  u64 seeds_ = 0;
};

}  // namespace

const Recording& recording() {
  static const Recording made = [] {
    spdlog::set_level(spdlog::level::off);
    Recording fresh;
    Studio(fresh).play();
    return fresh;
  }();
  return made;
}

void start_repeatably(sim::Ground& ground, Host& host, u64 seed) {
  ground.wake_up = Duration{1};
  ground.random = Random(seed);
  host.start();
}

}  // namespace sunbook::test
