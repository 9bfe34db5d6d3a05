// The plots of the scenarios about Sumeragi. `sumeragi_scenarios` says what each is for.
#pragma once

#include "sim/plots.hpp"

namespace sunbook::sim::plots {

// In sumeragi_plots_rounds.cpp.
void one_voter_commits_alone(Director& d);
void votes_are_split(Director& d);
void collectors_fail(Director& d);
void collectors_lie(Director& d);
void slices_are_lost(Director& d);
void proposals_are_lost(Director& d);
void views_keep_failing(Director& d);

// In sumeragi_plots_stake.cpp.
void reveal_is_withheld(Director& d);
void stake_is_at_the_edge(Director& d);
void stake_moves(Director& d);
void voter_is_slashed(Director& d);
void engines_switch(Director& d);
void kill_switch_is_set(Director& d);

// Waits until so many more blocks are final.
inline void await_blocks(Director& d, u64 count) {
  d.world.run_until("the voters make no progress", [&, wanted = d.oracle().tip().height + count] {
    return d.oracle().tip().height >= wanted;
  });
}

// Of the honest voters that run.
inline u64 sum_of(Director& d, u64 sumeragi::Counters::* counter) {
  u64 sum = 0;
  for (Host* host : d.world.voters())
    sum += host->node && host->honest ? host->node->log().duties().telemetry().counters.*counter : 0;
  return sum;
}

}  // namespace sunbook::sim::plots
