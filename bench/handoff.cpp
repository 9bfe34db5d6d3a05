#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/clock.hpp"
#include "trading_floor.hpp"

namespace sunbook::bench {
namespace {

constexpr u32 epoch_seconds = 5;

constexpr u32 quoted_orders = 100'000;  // that the workload keeps resting

void report(const Devnet& devnet, const TradingFloor& floor, Epoch first, const std::string& prefix,
            Figures& figures) {
  const size_t homes = devnet.venue().venue().genesis().homes.size();
  Latency over_wan;
  u64 held = 0;
  for (const auto& [epoch, opening] : floor.openings()) {
    if (epoch <= first || opening.answered == never) continue;
    const auto home_of = [&](Epoch one) { return HomeId{static_cast<u8>(one.value % homes)}; };
    over_wan.add(opening.answered - opening.boundary -
                 devnet_wan_delay(home_of(opening.after), home_of(epoch)));
    held += opening.held ? 1U : 0U;
  }
  if (over_wan.count() == 0)
    throw Failure("no handoff happened, since the next home could not keep up; try a lower --rate");
  figures.add(prefix + ".over_wan.p50_ms", over_wan.nanos_at(50) / 1e6);
  figures.add(prefix + ".over_wan.max_ms", over_wan.nanos_at(100) / 1e6);
  figures.add(prefix + ".count", over_wan.count());
  figures.add(prefix + ".held", held);
}

void measure(const std::filesystem::path& directory, const Workload& workload, u32 ballast,
             const Settings& settings, Figures& figures) {
  const std::string prefix = "handoff";
  Devnet devnet(directory, own_program(), {.homes = 3, .epoch_seconds = epoch_seconds});
  TradingFloor floor(devnet, workload);
  floor.rest_far_away(ballast);
  floor.set_up();
  Latency unused;
  floor.pace(settings.rate, seconds(1), unused);

  const Epoch first = floor.epoch();
  const u64 handoffs = settings.seconds != 0 ? settings.seconds / epoch_seconds : settings.scaled(3);
  floor.pace(settings.rate, seconds(std::max<u64>(handoffs, 1) * epoch_seconds) + millis(300), unused);
  report(devnet, floor, first, prefix, figures);
  figures.add(prefix + ".resting", devnet.status({0}).at("orders").get<u64>());
  figures.add(prefix + ".queued", floor.queued());
  figures.add(prefix + ".voided", floor.voided());
  floor.tally.report(prefix, figures);
}

}  // namespace

void handoff(const Settings& settings, Figures& figures) {
  const Workload workload = make_workload("quote", {.seed = settings.seed});
  const ScratchDirectory scratch;
  if (settings.part == "million") {
    measure(scratch.path() / "million", workload, 1'000'000 - quoted_orders, settings, figures);
  } else {
    measure(scratch.path() / "small", workload, 0, settings, figures);
  }
}

}  // namespace sunbook::bench
