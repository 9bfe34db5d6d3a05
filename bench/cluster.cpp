#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "committee_tags.hpp"
#include "footprint.hpp"
#include "runtime/clock.hpp"
#include "trading_floor.hpp"

namespace sunbook::bench {
namespace {

namespace fs = std::filesystem;

constexpr u64 paced_rate = 100'000;

u64 highest(const Devnet& devnet, const char* field) {
  u64 value = 0;
  for (const NodeId node : devnet.venue().venue().all_nodes())
    value = std::max(value, devnet.status(node).at(field).get<u64>());
  return value;
}

// A backlog that the replicas have yet to apply is work that is not done.
void await_replicas(const Devnet& devnet) {
  const u64 height = highest(devnet, "final_height");
  for (const NodeId node : devnet.venue().venue().all_nodes()) {
    while (devnet.status(node).at("final_height") < height) sleep_for(millis(1));
  }
}

std::string prefix_of(const Devnet& devnet) { return devnet.venue().is_chain() ? "chain." : "cluster."; }

void add_footprint(const Devnet& devnet, const std::string& when, Figures& figures) {
  const auto [memory, disk] = footprint_of(devnet);
  figures.add(prefix_of(devnet) + "memory_mb." + when, memory);
  figures.add(prefix_of(devnet) + "disk_mb." + when, disk);
}

void measure_finality(const Devnet& devnet, TradingFloor& floor, const Settings& settings, Figures& figures) {
  Latency finality;
  floor.pace(paced_rate, millis(500), finality);
  finality.clear();
  floor.pace(paced_rate, millis(settings.scaled(10'000)), finality);
  figures.add(prefix_of(devnet) + "finality.p50_ms", finality.nanos_at(50) / 1e6);
  figures.add(prefix_of(devnet) + "finality.p99_ms", finality.nanos_at(99) / 1e6);
}

void measure_throughput(const Devnet& devnet, TradingFloor& floor, const Settings& settings,
                        Figures& figures) {
  const Duration span = settings.seconds != 0 ? seconds(settings.seconds) : millis(settings.scaled(10'000));
  const u64 before = floor.final_messages();
  const Time start = clock_now();
  u64 quarters = 1;
  floor.flood(span, [&] {
    if (settings.seconds != 0 && quarters < 4 && clock_now() > start + span / 4 * quarters)
      add_footprint(devnet, fmt::format("at_{}_percent", 25 * quarters++), figures);
  });
  await_replicas(devnet);
  figures.add(prefix_of(devnet) + "final_msgs_per_s",
              static_cast<u64>(1e9 / per(clock_now() - start, floor.final_messages() - before)));
  add_footprint(devnet, "at_end", figures);
}

void measure_load(const fs::path& directory, bool is_chain, const Workload& workload,
                  const Settings& settings, Figures& figures) {
  // Each session costs a chain's voters a hash for every second of its epochs, and here they share cores.
  const u32 epoch_seconds = is_chain ? 600 : usual_epoch_seconds;
  Devnet devnet(directory, own_program(),
                {.chain = is_chain, .epoch_seconds = epoch_seconds, .data_nodes = settings.data_nodes});
  TradingFloor floor(devnet, workload);
  floor.set_up();
  if (settings.includes("finality")) measure_finality(devnet, floor, settings, figures);
  if (settings.includes("throughput")) measure_throughput(devnet, floor, settings, figures);
  figures.add(prefix_of(devnet) + "false_failovers", highest(devnet, "tenure") - 1);
  figures.add(prefix_of(devnet) + "gate_halts", highest(devnet, "gate_halts"));
  for (const std::string name : {"packets", "references", "fallbacks"})
    figures.add(prefix_of(devnet) + name, highest(devnet, name.c_str()));
  floor.tally.report(is_chain ? "chain" : "cluster", figures);
}

void measure_failover(const fs::path& directory, const Workload& workload, const Settings& settings,
                      Figures& figures) {
  Devnet devnet(directory, own_program(), {.settings = "timing.silence_ms = 15\n"});
  TradingFloor floor(devnet, workload);
  floor.set_up();
  const std::vector<NodeId> nodes = {{0}, {static_cast<u8>(DevnetShape{}.voters + 1)}};
  const auto has_role = [&](std::string_view role) {
    return [&devnet, role](NodeId node) {
      const auto status = devnet.status(node);
      return !status.is_null() && status.at("ready") == true && status.at("role") == role;
    };
  };

  Latency outage;
  Latency unused;
  const u32 kills = std::max(settings.scaled(15), 1U);
  for (u32 kill = 0; kill < kills; ++kill) {
    auto sequencer = nodes.end();
    for (const Time deadline = clock_now() + seconds(30); sequencer == nodes.end(); floor.idle(millis(20))) {
      if (clock_now() > deadline) throw Failure("the standby does not become ready");
      if (std::ranges::any_of(nodes, has_role("standby")))
        sequencer = std::ranges::find_if(nodes, has_role("sequencer"));
    }
    floor.pace(paced_rate / 10, millis(200), unused);
    const Time killed = clock_now();
    devnet.kill(*sequencer);
    floor.idle(millis(2));  // or the dying process might still answer
    floor.trade_once();
    outage.add(clock_now() - killed);
    floor.settle();
    devnet.restart(*sequencer);
  }
  figures.add("cluster.failover.p50_ms", outage.nanos_at(50) / 1e6);
  figures.add("cluster.failover.max_ms", outage.nanos_at(100) / 1e6);
  figures.add("cluster.failover.kills", kills);
  figures.add("cluster.failover.tenures", devnet.status({1}).at("tenure").get<u64>());
  figures.add("cluster.failover.voided", floor.voided());
}

}  // namespace

void cluster(const Settings& settings, Figures& figures) {
  const Workload workload = make_workload("quote", {.seed = settings.seed});
  const ScratchDirectory scratch;  // removed last, since that keeps the disk and a core busy
  if (settings.includes("failover"))
    measure_failover(scratch.path() / "failover", workload, settings, figures);
  if (settings.part != "failover") measure_load(scratch.path() / "load", false, workload, settings, figures);
}

void chain_mode(const Settings& settings, Figures& figures) {
  const Workload workload = make_workload("quote", {.seed = settings.seed});
  if (settings.includes("tags")) committee_tags(workload, settings, figures);
  const ScratchDirectory scratch;
  if (settings.part != "tags") measure_load(scratch.path() / "load", true, workload, settings, figures);
}

}  // namespace sunbook::bench
