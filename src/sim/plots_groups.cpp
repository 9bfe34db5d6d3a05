// Plots in which one group's nodes fail, and the others must not suffer for it.
#include "sim/plots.hpp"

namespace sunbook::sim::plots {
namespace {

void kill_group(Director& d, HomeId home, GroupId group) {
  d.kill(d.sequencer(home, group));
  d.kill(d.standby(home, group));
}

GroupId group_after(const Director& d, GroupId group) {
  return {static_cast<u16>((group.value + 1U) % d.world.shape.groups)};
}

// What its traders send now becomes final.
void expect_trading(Director& d, GroupId group) {
  d.traffic.stop();
  std::ranges::find(d.world.traders, group, &Trader::group)->submit(order(1000, Side::buy, 1, 1));
  d.traffic.settle(group);
}

void expect_untouched(Director& d, GroupId group) {
  Director::expect(d.oracle().tip().of(group).term.tenure == Tenure{1},
                   "the other group keeps its sequencer");
  for (const Trader& trader : d.world.traders)
    Director::expect(trader.group != group || trader.voided == 0, "the other group's responses stand");
}

}  // namespace

// The others' blocks come so fast that rounds are over before any report for them could arrive.
void one_group_fails_over(Director& d) {
  const GroupId group = d.world.any_group();
  d.traffic.start(micros(100));
  d.wait(d.up_to(millis(20)));
  d.kill(d.sequencer(old_home, group));
  d.wait(d.silence() * 2 + millis(5));
  Director::expect(d.oracle().tip().of(group).term.sequencer == d.standby(old_home, group).id(),
                   "the standby has taken over within two silences");
  expect_untouched(d, group_after(d, group));
  Director::expect(d.inspector.gate_halts() == 0, "no group halts");
}

void one_group_is_down(Director& d) {
  const GroupId group = d.world.any_group();
  kill_group(d, old_home, group);
  d.wait(d.silence() * 8);
  expect_trading(d, group_after(d, group));
  expect_untouched(d, group_after(d, group));
}

void one_group_misses_the_seal(Director& d) {
  const GroupId group = d.world.any_group();
  d.rush_at(d.boundary);
  d.wait_until(d.boundary - d.up_to(d.one_of({millis(5), millis(300), seconds(2)})));
  kill_group(d, old_home, group);
  d.await_opening(second_epoch, new_home);
  Director::expect(d.oracle().forced_seals() <= 1, "only the group that failed is sealed by the voters");
  expect_trading(d, group);
}

void one_group_misses_the_opening(Director& d) {
  const GroupId group = d.world.any_group();
  d.rush_at(d.boundary);
  d.await_go();
  // Before its first tenure, or in the window.
  if (d.world.random.percent(70)) d.wait_until(d.boundary - millis(10) + d.up_to(d.wan(old_home, new_home)));
  if (d.world.random.percent(70)) {
    kill_group(d, new_home, group);
  } else {
    d.sequencer(new_home, group).pause();
    d.mischief.for_a_while([&d, group] { d.sequencer(new_home, group).resume(); }, d.up_to(seconds(1)));
    d.kill(d.standby(new_home, group));
  }
  d.await_opening(second_epoch, new_home);
  Director::expect(
      d.world.scheduler.now() < d.boundary + d.wan(old_home, new_home) + millis(50) + d.silence() * 5,
      "the other groups wait no longer than it takes to give up on a sequencer");
  expect_trading(d, group_after(d, group));
  expect_untouched(d, group_after(d, group));
}

void one_group_never_opens(Director& d) {
  const GroupId group = d.world.any_group();
  d.betray(d.sequencer(new_home, group), Treason::endless_window);
  d.rush_at(d.boundary);
  d.wait_until(d.boundary + seconds(2));
  Director::expect(d.oracle().tip().epoch == second_epoch, "the epoch has opened without that sequencer");
  expect_trading(d, group_after(d, group));
}

// As if its sequencer made some voters withdraw their reports each time.
void one_groups_failover_keeps_failing(Director& d) {
  const GroupId group = d.world.any_group();
  d.mischief.lose_votes(
      [](const Speech& speech) {
        const auto& block = speech.block;
        return block && !block->failovers.empty();
      },
      Director::for_good);
  d.kill(d.sequencer(old_home, group));
  d.wait(d.silence() * 4);
  expect_trading(d, group_after(d, group));
}

void one_group_is_not_ready(Director& d) {
  d.kill(d.standby(new_home, d.world.any_group()));
  d.expect_hold();
}

}  // namespace sunbook::sim::plots
