#include "sim/plots.hpp"
#include "sim/scenario.hpp"

namespace sunbook::sim {
namespace {

void colo(Shape& shape) { shape.timing = Timing::colo(); }

// Each node draws its own, some of them dedicated, so accounts move at every boundary.
void with_lanes(Shape& shape) { shape.most_lanes = 4; }

void one_home(Shape& shape) {
  shape.homes = 1;
  shape.first_boundary = millis(1800);
}

// Time to configure the second epoch, and to reach the third.
void time_to_plan(Shape& shape) {
  shape.epoch_seconds = 5;
  shape.first_boundary = millis(4000);
  shape.timing = shape.timing.silence < millis(15) ? Timing{} : shape.timing;
}

void short_epochs(Shape& shape) {
  shape.epoch_seconds = shortest_epoch_seconds;
  shape.timing = {};
}

void with_snapshots(Shape& shape) {
  time_to_plan(shape);
  shape.epoch_seconds = 16;
  shape.storage.snapshot_bytes = 1;
  shape.storage.snapshot_gap = 20;
}

void at_midnight(Shape& shape) {
  time_to_plan(shape);
  shape.start = start_of(date_of(shape.start) + 1) - shape.first_boundary;
}

void small_window(Shape& shape) { shape.limits.window_bytes = 24'000; }

void time_to_place_orders(Shape& shape) { shape.first_boundary = millis(3200); }

}  // namespace

std::vector<Scenario> handoff_scenarios() {
  using enum Scenario::Promise;
  using namespace plots;
  return {
      {.name = "EPO-T1",
       .about = "A clean handoff, at three loads, within 13 ms of the WAN's delay",
       .promise = undisturbed,
       .plot = clean,
       .adjust = colo},
      {.name = "EPO-T2",
       .about = "The old sequencer dies just before the boundary, or in its seal",
       .promise = nothing_voided,
       .plot = old_sequencer_dies},
      {.name = "EPO-T3",
       .about = "The new sequencer dies in the window or just after, perhaps with its standby down",
       .promise = nothing_voided,
       .plot = new_sequencer_dies},
      {.name = "EPO-T4",
       .about = "Up to all of the new home's voters are down, before the go or after it",
       .plot = new_nodes_are_down},
      {.name = "EPO-T5",
       .about = "One WAN path is cut, or both, or the route through the third home too",
       .promise = nothing_voided,
       .plot = wan_is_cut},
      {.name = "EPO-T6",
       .about = "The WAN takes up to five times as long",
       .promise = undisturbed,
       .plot = wan_is_slow},
      {.name = "EPO-T7",
       .about = "The homes' clocks differ by up to ten seconds, or step at the boundary",
       .plot = clocks_differ},
      {.name = "EPO-T8",
       .about = "The old sequencer signs two seals, or none, or trades past the boundary",
       .plot = sequencer_lies},
      {.name = "EPO-T9",
       .about = "A voter signs two records or holds a ready handoff, and one in the new home lies too",
       .promise = nothing_voided,
       .plot = voter_lies},
      {.name = "EPO-T10",
       .about = "A data tier loses 1% of its copies, and perhaps a node, while one WAN path is cut",
       .promise = undisturbed,
       .plot = copies_are_lost,
       .adjust = [](Shape& shape) { shape.data_nodes = 2; }},
      {.name = "EPO-T11",
       .about = "Clients miss notices, switch early or late, repeat packets, and reuse a number",
       .plot = clients_misbehave},
      {.name = "EPO-T12",
       .about = "A skip, a long hold, and another home than the schedule's, or the same",
       .promise = nothing_voided,
       .plot = schedule_changes,
       .adjust =
           [](Shape& shape) {
             time_to_plan(shape);
             with_lanes(shape);
           }},
      {.name = "EPO-T13",
       .about = "A home is lost after the go, and its epoch reassigned, perhaps as it returns",
       .plot = home_is_lost},
      {.name = "EPO-T14",
       .about = "A window takes every kind of message until it is full, and then only cancels",
       .plot = window_fills_up,
       .adjust =
           [](Shape& shape) {
             with_lanes(shape);
             time_to_place_orders(shape);
             small_window(shape);
           }},
      {.name = "EPO-two-engines",
       .about = "About half of the voters replay with the reference engine, and sign one record",
       .promise = undisturbed,
       .plot = clean,
       .adjust =
           [](Shape& shape) {
             colo(shape);
             shape.reference_percent = 50;
           }},
      {.name = "EPO-priority",
       .about = "A carried order is ahead of a window's, whatever the clocks say",
       .plot = carried_orders_come_first,
       .adjust = time_to_place_orders},
      {.name = "EPO-order-ids",
       .about = "A window names carried orders, and its own, by the client's ids",
       .plot = ids_outlive_the_epoch,
       .adjust = time_to_place_orders},
      {.name = "EPO-short-epochs",
       .about = "The book goes round the world in three-second epochs",
       .promise = undisturbed,
       .plot = round_the_world,
       .adjust = short_epochs},
      {.name = "EPO-one-home",
       .about = "A venue with one home hands over to itself",
       .promise = undisturbed,
       .plot = round_the_world,
       .adjust =
           [](Shape& shape) {
             short_epochs(shape);
             one_home(shape);
           }},
      {.name = "EPO-bad-tags",
       .about = "Corrupted packets close no session, on either side of the boundary",
       .plot = tags_are_corrupted},
      {.name = "EPO-old-votes",
       .about = "What was signed in one epoch counts for nothing in the next",
       .plot = old_votes_are_replayed,
       .adjust = one_home},
      {.name = "EPO-blackout",
       .about = "Whole homes lose power in the window, and no voter forgets a vote or a pledge",
       .plot = power_fails},
      {.name = "EPO-voided-tail",
       .about = "The new home applies nothing that the old sequencer alone has seen",
       .plot = tail_is_voided},
      {.name = "EPO-late-seal",
       .about = "The seal becomes final through an empty child, and the record lists it by group",
       .plot = seal_is_final_through_a_child,
       .runs_up_to = Protocol::simplex},
      {.name = "EPO-not-in-place",
       .about = "A new voter or engine version that is not there yet holds the handoff",
       .promise = nothing_voided,
       .plot = crew_is_not_in_place,
       .adjust = time_to_plan,
       .runs_up_to = Protocol::sumeragi},
      {.name = "EPO-force-seal",
       .about = "A seal that a voter has seen, but that is not final in time, does not stop the voters' own",
       .plot = seal_is_seen_but_not_final},
      {.name = "EPO-verdicts",
       .about = "What a halted window refused never enters the book",
       .plot = halted_orders_stay_out,
       .adjust = time_to_place_orders},
      {.name = "EPO-stuffed-window",
       .about = "The new sequencer fills the window with nothing, and its successor still opens",
       .plot = liar_fills_the_window,
       .adjust = small_window},
      {.name = "EPO-sign-once",
       .about = "Attempts to reassign are cut short, and no voter signs twice or is left stuck",
       .plot = reassignment_is_interrupted},
      {.name = "EPO-new-voter",
       .about = "A voter follows first and then joins, and its home keeps that crew",
       .plot = crew_changes,
       .adjust = with_snapshots,
       .runs_up_to = Protocol::sumeragi},
      {.name = "EPO-band",
       .about = "The auction's band stops at the lowest price, and carried orders may lie outside it",
       .plot = band_has_edges,
       .adjust = time_to_place_orders},
      {.name = "EPO-midnight",
       .about = "Day orders expire and others stay, with a leap second or without",
       .promise = undisturbed,
       .plot = date_rolls,
       .adjust = at_midnight},
      {.name = "EPO-everything",
       .about = "Any fault of the network, a process or a disk, around a handoff",
       .plot = anything_fails},
      {.name = "EPO-everything-at-home",
       .about = "The same, where one set of nodes runs both epochs",
       .plot = anything_fails,
       .adjust = one_home},
  };
}

}  // namespace sunbook::sim
