// Groups of books. A fifth of every other scenario's seeds have two as well.
#include "sim/plots.hpp"
#include "sim/scenario.hpp"

namespace sunbook::sim {
namespace {

// Two or three, by the time that the seed has drawn for the start.
void with_groups(Shape& shape) {
  shape.groups = 2 + static_cast<u32>(shape.start.value / millis(1).value % 2);
}

void far_from_a_boundary(Shape& shape) {
  with_groups(shape);
  shape.homes = 1;
  shape.epoch_seconds = usual_epoch_seconds;
  shape.first_boundary = seconds(usual_epoch_seconds);
}

void near_a_boundary(Shape& shape) {
  with_groups(shape);
  shape.first_boundary = millis(3600);
}

}  // namespace

std::vector<Scenario> group_scenarios() {
  using enum Fault;
  using enum Scenario::Promise;
  using namespace plots;
  return {
      {.name = "GROUP-calm",
       .about = "Each group has its own sequencer, under the same voters",
       .promise = undisturbed,
       .adjust = with_groups},
      {.name = "GROUP-failover",
       .about = "One group fails over in good time, while the others are busy",
       .promise = nothing_voided,
       .plot = one_group_fails_over,
       .adjust = far_from_a_boundary},
      {.name = "GROUP-down",
       .about = "A group has no sequencer left, and the others trade on",
       .plot = one_group_is_down,
       .adjust = far_from_a_boundary},
      {.name = "GROUP-failing-failover",
       .about = "Every view with one group's failover fails, and the others trade on",
       .plot = one_groups_failover_keeps_failing,
       .adjust = far_from_a_boundary},
      {.name = "GROUP-crashes",
       .about = "Sequencers of any group die, and every response stands",
       .faults = {sequencer_death},
       .promise = nothing_voided,
       .adjust = with_groups},
      {.name = "GROUP-handoff",
       .about = "All groups are sealed at one time, and open together",
       .promise = undisturbed,
       .plot = clean,
       .adjust =
           [](Shape& shape) {
             near_a_boundary(shape);
             shape.timing = Timing::colo();
           }},
      {.name = "GROUP-not-ready",
       .about = "One group's next nodes are not ready, and the handoff is held for all",
       .promise = nothing_voided,
       .plot = one_group_is_not_ready,
       .adjust = near_a_boundary},
      {.name = "GROUP-force-seal",
       .about = "The voters seal a group whose nodes are gone",
       .plot = one_group_misses_the_seal,
       .adjust = near_a_boundary},
      {.name = "GROUP-force-open",
       .about = "The voters open a group whose nodes are gone, so that the others can trade",
       .plot = one_group_misses_the_opening,
       .adjust = near_a_boundary},
      {.name = "GROUP-endless-window",
       .about = "A group's sequencer collects for ever, and the epoch opens without it",
       .plot = one_group_never_opens,
       .adjust = near_a_boundary},
      {.name = "GROUP-reassign",
       .about = "A reassignment carries every group's window over",
       .plot = home_is_lost,
       .adjust = near_a_boundary},
      {.name = "GROUP-everything",
       .about = "Any fault, around a boundary",
       .plot = anything_fails,
       .adjust = near_a_boundary},
  };
}

}  // namespace sunbook::sim
