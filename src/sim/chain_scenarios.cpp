#include "sim/chain_plots.hpp"
#include "sim/scenario.hpp"

namespace sunbook::sim {

namespace {

// The tight profile spends most of a long plot on heartbeats.
void unhurried(Shape& shape) {
  if (shape.timing.silence < millis(15)) shape.timing = {};
}

void soon_over(Shape& shape) {
  unhurried(shape);
  shape.first_boundary = millis(2800);
}

void four_second_epochs(Shape& shape) {
  shape.timing = {};
  shape.epoch_seconds = 4;
  shape.first_boundary = seconds(3);
}

void in_two_homes(Shape& shape) {
  soon_over(shape);
  shape.homes = 2;
}

void in_three_homes(Shape& shape) {
  soon_over(shape);
  shape.homes = 3;
}

void timed_by_data_nodes(Shape& shape) { shape.data_nodes = 2; }

void in_two_groups(Shape& shape) { shape.groups = 2; }

}  // namespace

std::vector<Scenario> chain_scenarios() {
  using namespace plots;
  using enum Fault;
  using enum Scenario::Promise;
  std::vector<Scenario> all{
      {.name = "CHN-calm", .about = "No fault, so no failover, halt, bust or slash", .promise = undisturbed},
      {.name = "CHN-everything",
       .about = "Any fault of the network, a process, a disk or a clock slashes nobody",
       .faults = {loss,      duplication,      reordering,      corruption,      delay,    one_way_partition,
                  partition, lone_sequencer,   lost_votes,      late_finality,   pause,    kill,
                  power_cut, death_in_a_write, death_in_a_send, sequencer_death, blackout, full_disk,
                  bit_rot,   lost_disk,        clock_skew,      clock_step}},
      {.name = "CHN-gate",
       .about = "Without a quorum the books halt, and no deadline is missed",
       .faults = {quorum_loss, sequencer_pause}},
      {.name = "CHN-snapshots",
       .about = "A snapshot has all of a chain's state",
       .faults = {long_absence, lost_disk, sequencer_death},
       .snapshots = true},
      {.name = "CHN-no-data",
       .about = "A voter signs what it does not hold, or the sequencer withholds its blocks",
       .faults = {lost_votes, loss},
       .treasons = {Treason::voter_without_data, Treason::mute_sequencer}},
      {.name = "CHN-two-versions",
       .about = "A client's copies differ from its packets",
       .faults = {false_copies, lost_copies},
       .adjust = timed_by_data_nodes},
      {.name = "CHN-two-engines",
       .about = "Most voters run the reference engine, and all sign one state",
       .faults = {sequencer_death},
       .snapshots = true,
       .adjust = [](Shape& shape) { shape.reference_percent = 60; }},

      {.name = "CHN-bad-tag",
       .about = "A client's bad committee tag is busted, and its bond pays",
       .plot = client_tags_badly},
      {.name = "CHN-forgery",
       .about = "A packet that the sequencer forges is busted",
       .plot = sequencer_forges},
      {.name = "CHN-accomplice",
       .about = "The proceeds of a fill that will be busted cannot be spent",
       .plot = accomplice_is_paid},
      {.name = "CHN-window-bust",
       .about = "A window's excluded packets take no part in its auction",
       .plot = window_has_a_bad_tag,
       .adjust = soon_over},
      {.name = "CHN-auction-bust",
       .about = "An uncross waits for the verdicts on what it has collected",
       .plot = auction_has_a_bad_tag,
       .adjust = four_second_epochs},
      {.name = "CHN-leaked-key",
       .about = "The committee's key alone forges nothing, and busts nobody",
       .plot = outsider_has_the_committee_key},
      {.name = "CHN-stale",
       .about = "A packet that is held back past its interval is refused, and tagged again",
       .plot = packets_go_stale,
       .adjust = unhurried},
      {.name = "CHN-anchors",
       .about = "A session trades only once its anchors are confirmed",
       .plot = anchors_are_false},
      {.name = "CHN-disclosure",
       .about = "Keys are disclosed by finality, never by the clock",
       .plot = disclosure_waits,
       .adjust = [](Shape& shape) { shape.timing = {}; }},

      {.name = "CHN-two-histories",
       .about = "A sequencer that signs two blocks for one height is slashed",
       .plot = sequencer_signs_two_histories},
      {.name = "CHN-censor",
       .about = "A censored client forces its order in, and the sequencer is slashed and replaced",
       .plot = sequencer_censors,
       .adjust = unhurried},
      {.name = "CHN-idle-halt",
       .about = "A sequencer that halts without cause is replaced",
       .plot = sequencer_halts_without_cause},
      {.name = "CHN-flicker",
       .about = "So is one that opens and closes its gate, and settles nothing",
       .plot = sequencer_flickers},
      {.name = "CHN-fence",
       .about = "A sequencer that signs past its seal is slashed",
       .plot = sequencer_passes_the_fence,
       .adjust = soon_over},
      {.name = "CHN-withheld",
       .about = "A missing seal is recorded, and costs fees but no bond",
       .plot = handoff_is_withheld,
       .adjust = soon_over},
      {.name = "CHN-wrong-list",
       .about = "A leader's wrong exclusions are refused, and slashed once the key is disclosed",
       .plot = leader_lists_wrongly,
       .adjust = unhurried},
      {.name = "CHN-double-vote",
       .about = "A voter that votes twice is slashed and barred",
       .plot = member_votes_twice},
      {.name = "CHN-double-commit",
       .about = "A voter that signs two states is slashed",
       .plot = member_commits_twice,
       .adjust = unhurried},
      {.name = "CHN-cross-home",
       .about = "A vote from the wrong home is slashed lightly",
       .plot = member_votes_from_afar,
       .adjust = in_two_homes},
      {.name = "CHN-false-evidence",
       .about = "Nothing that honest nodes sign is evidence",
       .plot = evidence_is_false},

      {.name = "CHN-false-marks",
       .about = "A sequencer and its voter lie to a client about what is final",
       .plot = sequencer_misleads,
       .adjust = unhurried},
      {.name = "CHN-false-notices",
       .about = "A node that announces false handoffs misleads a client once",
       .plot = standby_misleads,
       .adjust = unhurried},
      {.name = "CHN-false-faults",
       .about = "One voter's false reports of tags and anchors do nothing",
       .plot = member_cries_wolf},
      {.name = "CHN-deaf-leader",
       .about = "A leader that leaves items out only delays them",
       .plot = leader_ignores_items},
      {.name = "CHN-forced-flood",
       .about = "Forced packets are held to their rate and fee, and apply only in turn",
       .plot = forced_path_is_flooded},
      {.name = "CHN-cut-off",
       .about = "A client that cannot reach an honest sequencer trades by force",
       .plot = client_is_cut_off,
       .adjust = unhurried},
      {.name = "CHN-move",
       .about = "Funds move between groups exactly once, whatever fails",
       .plot = funds_move_between_groups,
       .adjust = in_two_groups},
      {.name = "CHN-proofs",
       .about = "Balances, and their absence, are proved against a certified state",
       .plot = balances_are_proved,
       .adjust = unhurried},
      {.name = "CHN-posts",
       .about = "Voters restart while posts are hashed, and each post has what is unpaid",
       .plot = withdrawals_are_posted,
       .adjust = unhurried},
      {.name = "CHN-bad-post",
       .about = "Four stolen bridge keys sign a false post; their bonds go, and the chain does not stop",
       .plot = false_post_is_signed,
       .adjust = unhurried},
      {.name = "CHN-escape",
       .about = "The chain stops trading once its contract is in escape",
       .plot = escape_halts_the_chain,
       .adjust = unhurried},
      {.name = "CHN-fair",
       .about = "An honest sequencer is not flagged",
       .plot = crosses_are_held_back<0>,
       .adjust = timed_by_data_nodes},
      {.name = "CHN-front-run-2us",
       .about = "A sequencer that holds crosses back for 2 us is flagged",
       .plot = crosses_are_held_back<2000>,
       .adjust = timed_by_data_nodes},
      {.name = "CHN-front-run-300ns",
       .about = "One that holds them for 300 ns is only counted",
       .plot = crosses_are_held_back<300>,
       .adjust = timed_by_data_nodes},

      {.name = "CHN-handoff",
       .about = "The book moves home, and the role to the next operator",
       .plot = role_changes_operator,
       .adjust = in_three_homes},
      {.name = "CHN-handoff-faults",
       .about = "Anything fails around a handoff between two homes",
       .plot = anything_fails,
       .adjust = in_two_homes},
      {.name = "CHN-reassign",
       .about = "A home is lost after the go, and four operators give its epoch to another",
       .plot = home_is_lost,
       .adjust = in_three_homes},
      {.name = "CHN-epochs",
       .about = "Sessions are extended or expire, with a fault at each boundary",
       .plot = epochs_pass_under_faults,
       .adjust = four_second_epochs},
      {.name = "CHN-rota",
       .about = "Failovers take the operators in turn, and wrap round",
       .plot = role_goes_round},
      {.name = "CHN-dealer",
       .about = "A dealer's bad wraps keep no member from a key",
       .plot = dealer_cheats,
       .adjust = four_second_epochs},
      {.name = "CHN-fees",
       .about = "Fees are shared by blocks and by signatures on state commits",
       .plot = fees_are_shared,
       .adjust = four_second_epochs},
      {.name = "CHN-stolen-key",
       .about = "One key governs nothing; the others jail at once and rotate after the timelock",
       .plot = operator_key_is_stolen,
       .adjust = four_second_epochs},
      {.name = "CHN-two-jailed",
       .about = "A second jailed operator loses its roles but keeps its vote",
       .plot = two_are_jailed,
       .adjust = soon_over},
      {.name = "CHN-replace",
       .about = "A newcomer takes an operator's seat",
       .plot = operator_is_replaced,
       .adjust = four_second_epochs},
      {.name = "CHN-upgrade",
       .about = "An upgrade needs four operators ready, or is put off",
       .plot = upgrade_waits_for_readiness,
       .adjust = four_second_epochs},
  };
  for (Scenario& scenario : all) scenario.chain = true;
  return all;
}

}  // namespace sunbook::sim
