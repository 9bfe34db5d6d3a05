#include "sim/director.hpp"

#include <fmt/format.h>

#include "node/reassigner.hpp"

namespace sunbook::sim {

Director::Director(World& the_world, Mischief& the_mischief, Traffic& the_traffic, Inspector& the_inspector)
    : world(the_world),
      mischief(the_mischief),
      traffic(the_traffic),
      inspector(the_inspector),
      boundary(world.shape.start + world.shape.first_boundary) {
  traffic.start(millis(40));
}

std::vector<Host*> Director::hosts(HomeId home, std::optional<Role> role) {
  std::vector<Host*> found = world.hosts_where(
      [&](const Host& host) { return host.home() == home && (!role || host.config.identity.role == role); });
  for (size_t i = found.size(); i > 1; --i) std::swap(found[i - 1], found[world.random.below(i)]);
  return found;
}

Host& Director::host_of(HomeId home, Role role, GroupId group) {
  // On a chain, the first and the second in turn for that home's first epoch.
  if (world.shape.chain)
    return world.host_of({static_cast<u8>(home.value + (role == Role::standby ? 1 : 0))}, Role::sequencer,
                         home, group);
  const std::vector<Host*> found = hosts(home, role);
  return **std::ranges::find(found, group, &Host::group);
}

// A process's clock never goes back, so only a restart sets it back.
void Director::set_clocks(HomeId home, Duration error) {
  for (Host* host : hosts(home)) {
    if (world.scheduler.now() + error < host->clock()) kill(*host, {});
    host->clock_error = error;
  }
}

void Director::cut(HomeId a, HomeId b, Duration span, std::optional<size_t> path) {
  for (const size_t each : {0U, 1U}) {
    if (path && path != each) continue;
    for (const auto& link : {std::tuple{a, b, each}, std::tuple{b, a, each}}) {
      world.network.wan.cuts.insert(link);
      mischief.for_a_while([this, link] { world.network.wan.cuts.erase(link); }, span);
    }
  }
}

void Director::isolate(HomeId home, Duration span) {
  for (const HomeId other : {old_home, new_home, third_home}) {
    if (other != home) cut(home, other, span);
  }
}

void Director::rush_at(Time time, Duration pace) {
  world.scheduler.at(time - millis(120), [this, pace] { traffic.change_pace(pace); });
  world.scheduler.at(time + millis(160), [this] { traffic.change_pace(millis(40)); });
}

void Director::expect_final(const Action& action) {
  const Reason reason = traffic.transact(action).reason;
  expect(reason == Reason::ok, fmt::format("a transaction is not refused as {}", reason_text(reason)));
}

bool Director::reassign(Epoch abandoned, HomeId home, const std::function<bool(const Host&)>& reaches) {
  const auto call = [&](size_t node, const HttpRequest& request) -> std::expected<HttpResponse, std::string> {
    if (reaches && !reaches(world.hosts[node])) return std::unexpected("it is out of reach");
    return world.call(world.hosts[node], request);
  };
  Reassigner reassigner(
      world.venue,
      world.shape.chain ? Reassigner::Authority(traffic.bank().approved(chain::Reassign{abandoned, home}))
                        : key_of(admin, *world.shape.scheme),
      {.nodes = world.hosts.size(), .call = call, .now = [this] { return world.scheduler.now(); }});
  try {
    reassigner.run(abandoned, home);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

void Director::await_go() {
  world.run_until("no go becomes final", [&] {
    const auto& go = oracle().tip().plan.go;
    return go && std::ranges::all_of(world.hosts, [&](const Host& host) {
             return host.home() != go->move.crew.home || !host.running() || host.node->log().tip().plan.go;
           });
  });
}

void Director::await_seal() {
  world.run_until("the epoch is not sealed", [&, epoch = oracle().tip().epoch] {
    return oracle().tip().phase() == Phase::sealed || oracle().tip().epoch > epoch;
  });
}

void Director::await_opening(Epoch epoch, HomeId home) {
  world.run_until(fmt::format("epoch {} does not open", epoch.value),
                  [&] { return oracle().tip().epoch >= epoch; });
  const auto is_it = [&](const Commit& opening) {
    return opening.passage->destination().epoch == epoch && opening.passage->destination().home == home;
  };
  expect(std::ranges::any_of(oracle().openings(), is_it),
         fmt::format("epoch {} opens in {}", epoch.value, world.venue.genesis().name_of(home)));
}

void Director::expect_window_within(Duration extra) {
  world.run_until("the first handoff does not happen", [&] {
    return !oracle().openings().empty() && inspector.handoffs().opened_at(oracle().tip().epoch) != never;
  });
  const Charter& next = oracle().openings().front().passage->destination();
  const Duration window = inspector.handoffs().opened_at(next.epoch) - boundary;
  const Duration floor = wan(old_home, next.home);
  expect(window <= floor + extra, fmt::format("the window, of {} us, is within {} us of the WAN's {} us",
                                              window.value / 1000, extra.value / 1000, floor.value / 1000));
}

void Director::expect_hold() {
  wait_until(boundary + millis(50));
  const Tip& tip = oracle().tip();
  expect(tip.epoch == Epoch{} && (!tip.plan.go || tip.plan.go->move.at > boundary), "the handoff is held");
  world.run_until("the old home does not trade on", [&] { return tip.time() > boundary; });
  world.run_until("the clients are not told of the hold", [&] {
    return std::ranges::all_of(world.traders, [](const Trader& trader) {
      return std::ranges::contains(trader.notices, 1, &Notice::held);
    });
  });
}

void Director::expect(bool holds, std::string_view what) {
  if (!holds) throw Violation(fmt::format("it is not so that {}", what));
}

}  // namespace sunbook::sim
