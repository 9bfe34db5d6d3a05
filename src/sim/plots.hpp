// The plots of the scenarios about handoffs. `handoff_scenarios` says what each is for.
#pragma once

#include <ranges>

#include "sim/director.hpp"

namespace sunbook::sim::plots {

inline constexpr HomeId old_home = Director::old_home;
inline constexpr HomeId new_home = Director::new_home;
inline constexpr HomeId third_home = Director::third_home;
inline constexpr Epoch second_epoch{1};
inline constexpr Epoch third_epoch{2};
// Finality, and three milliseconds for all else.
inline constexpr Duration window_slack = millis(13);

// In plots_faults.cpp.
void clean(Director& d);
void old_sequencer_dies(Director& d);
void new_sequencer_dies(Director& d);
void new_nodes_are_down(Director& d);
void wan_is_cut(Director& d);
void wan_is_slow(Director& d);
void clocks_differ(Director& d);
void sequencer_lies(Director& d);
void voter_lies(Director& d);
void copies_are_lost(Director& d);
void clients_misbehave(Director& d);
void seal_is_seen_but_not_final(Director& d);
void seal_is_final_through_a_child(Director& d);
void tail_is_voided(Director& d);
void power_fails(Director& d);
void tags_are_corrupted(Director& d);
void old_votes_are_replayed(Director& d);
void anything_fails(Director& d);

// In plots_schedule.cpp.
void schedule_changes(Director& d);
void round_the_world(Director& d);
void crew_changes(Director& d);
void crew_is_not_in_place(Director& d);
void date_rolls(Director& d);

// In plots_window.cpp.
void home_is_lost(Director& d);
void reassignment_is_interrupted(Director& d);
void window_fills_up(Director& d);
void liar_fills_the_window(Director& d);
void halted_orders_stay_out(Director& d);
void carried_orders_come_first(Director& d);
void ids_outlive_the_epoch(Director& d);
void band_has_edges(Director& d);

// In plots_groups.cpp.
void one_group_fails_over(Director& d);
void one_group_is_down(Director& d);
void one_group_misses_the_seal(Director& d);
void one_group_misses_the_opening(Director& d);
void one_group_is_not_ready(Director& d);
void one_group_never_opens(Director& d);
void one_groups_failover_keeps_failing(Director& d);

// Stops the traffic and empties the book, for a plot that places its own orders.
void clear_book(Director& d);
Message order(u32 id, Side side, u32 price, u32 lots, TimeInForce tif = {});
// Whether the trader has a final record like that.
bool was_told(const Trader& trader, RecordKind kind, u32 id, auto detail) {
  return std::ranges::any_of(trader.final | std::views::values, [&](const Record& record) {
    return record.kind == kind && record.id.value == id && record.detail == std::to_underlying(detail);
  });
}

}  // namespace sunbook::sim::plots
