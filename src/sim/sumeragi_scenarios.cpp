#include "sim/scenario.hpp"
#include "sim/sumeragi_plots.hpp"

namespace sunbook::sim {

namespace {

void with_short_epochs(Shape& shape) {
  shape.timing = {};
  shape.epoch_seconds = 4;
  shape.first_boundary = seconds(4);
}

void with_a_newcomer(Shape& shape) {
  with_short_epochs(shape);
  shape.stakes.assign(++shape.voters, 10'000);
  shape.stakes.back() = 0;
}

// The first has a third, the second most of another, and the rest share what is left.
void with_uneven_stake(Shape& shape) {
  constexpr u64 third = 1'000'000;
  shape.stakes.assign(shape.voters, 2000);
  shape.stakes[0] = third;
  shape.stakes[1] = 2 * third - u64{2000} * (shape.voters - 2) + shape.start.value / millis(1).value % 2;
}

}  // namespace

std::vector<Scenario> sumeragi_scenarios() {
  using namespace plots;
  using enum Fault;
  using enum Treason;
  using enum Scenario::Promise;
  std::vector<Scenario> all{
      {.name = "SUM-calm",
       .about = "No fault, so no failover, halt or voided response",
       .promise = undisturbed},
      {.name = "SUM-everything",
       .about = "Any fault of the network, a process or a disk",
       .faults = {loss, duplication, reordering, delay, one_way_partition, partition, lost_votes,
                  late_finality, pause, kill, power_cut, death_in_a_write, death_in_a_send, sequencer_death,
                  blackout, lost_disk}},
      {.name = "SUM-liars",
       .about = "Up to a third of the voters lie in their proposals, votes, certificates or slices",
       .faults = {lost_votes, partition, sequencer_death},
       .treasons = {equivocating_leader, voter_without_data, twins, forged_certificates, double_votes,
                    lying_collector, false_slices}},
      {.name = "SUM-fork",
       .about = "One voter commits and is cut off, and the locks bring the rest to the same block",
       .plot = one_voter_commits_alone},
      {.name = "SUM-deadlock",
       .about = "Two views split the voters between two blocks, and a third still decides",
       .plot = votes_are_split},
      {.name = "SUM-dead-collectors",
       .about = "Collectors are deaf, and then dead",
       .promise = nothing_voided,
       .plot = collectors_fail},
      {.name = "SUM-lying-collectors",
       .about = "Collectors withhold and forge certificates, which convicts them",
       .promise = nothing_voided,
       .plot = collectors_lie},
      {.name = "SUM-chunk-loss",
       .about = "Voters without the stream get payloads in chunks that are lost or false",
       .plot = slices_are_lost},
      {.name = "SUM-missing-block",
       .about = "Voters that get no proposal fetch each block from its signers",
       .plot = proposals_are_lost},
      {.name = "SUM-governor",
       .about = "Failed views lengthen the timeouts, and calm shortens them",
       .plot = views_keep_failing},
      {.name = "SUM-withheld-reveal",
       .about = "A late reveal clears its penalty, and never changes the seed",
       .plot = reveal_is_withheld},
      {.name = "SUM-stake-edge",
       .about = "Exactly two thirds of the stake is no quorum, and one unit more is",
       .plot = stake_is_at_the_edge,
       .adjust = with_uneven_stake,
       .protocol = Protocol::npos},
      {.name = "SUM-election",
       .about = "Bonds and nominations change the roster at a handoff",
       .promise = nothing_voided,
       .plot = stake_moves,
       .adjust = with_a_newcomer,
       .protocol = Protocol::npos},
      {.name = "SUM-slash",
       .about = "Evidence slashes after its delay, unless that is cancelled",
       .plot = voter_is_slashed,
       .adjust =
           [](Shape& shape) {
             shape.timing = {};
             shape.sumeragi.slashing_delay_ms = 4000;
           },
       .protocol = Protocol::npos},
      {.name = "SUM-switch",
       .about = "Three handoffs under load each change the engine",
       .promise = undisturbed,
       .plot = engines_switch,
       .adjust = with_short_epochs},
      {.name = "SUM-kill-switch",
       .about = "Voters that refuse a switch hold the handoff until they allow it, or it is called off",
       .plot = kill_switch_is_set,
       .adjust = with_short_epochs},
  };
  for (Scenario& scenario : all) scenario.protocol = scenario.protocol.value_or(Protocol::sumeragi);
  return all;
}

}  // namespace sunbook::sim
