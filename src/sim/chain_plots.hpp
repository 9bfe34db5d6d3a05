// The plots of the scenarios about chains. `chain_scenarios` says what each is for.
#pragma once

#include "sim/plots.hpp"

namespace sunbook::sim::plots {

// In chain_plots_tags.cpp.
void client_tags_badly(Director& d);
void sequencer_forges(Director& d);
void accomplice_is_paid(Director& d);
void window_has_a_bad_tag(Director& d);
void auction_has_a_bad_tag(Director& d);
void outsider_has_the_committee_key(Director& d);
void packets_go_stale(Director& d);
void anchors_are_false(Director& d);
void disclosure_waits(Director& d);

// In chain_plots_slashing.cpp.
void sequencer_signs_two_histories(Director& d);
void sequencer_censors(Director& d);
void sequencer_halts_without_cause(Director& d);
void sequencer_flickers(Director& d);
void sequencer_passes_the_fence(Director& d);
void handoff_is_withheld(Director& d);
void leader_lists_wrongly(Director& d);
void member_votes_twice(Director& d);
void member_commits_twice(Director& d);
void member_votes_from_afar(Director& d);
void evidence_is_false(Director& d);

// In chain_plots_clients.cpp.
void sequencer_misleads(Director& d);
void standby_misleads(Director& d);
void member_cries_wolf(Director& d);
void leader_ignores_items(Director& d);
void forced_path_is_flooded(Director& d);
void client_is_cut_off(Director& d);
void funds_move_between_groups(Director& d);
void balances_are_proved(Director& d);
template <u64 Nanoseconds>
void crosses_are_held_back(Director& d);

// In chain_plots_operators.cpp.
void role_changes_operator(Director& d);
void epochs_pass_under_faults(Director& d);
void role_goes_round(Director& d);
void dealer_cheats(Director& d);
void fees_are_shared(Director& d);
void operator_key_is_stolen(Director& d);
void two_are_jailed(Director& d);
void operator_is_replaced(Director& d);
void upgrade_waits_for_readiness(Director& d);

// In chain_plots_bridge.cpp.
void withdrawals_are_posted(Director& d);
void false_post_is_signed(Director& d);
void escape_halts_the_chain(Director& d);

// The words that they share.
inline constexpr AssetId base{2};
inline const chain::State& state_of(Director& d) { return d.traffic.bank().state(); }
inline Seat seat_of(const Host& host) { return host.config.identity.seat; }
// Of the first group, by the final log.
Seat sequencing_seat(Director& d);
// Of an operator that does not sequence.
Host& any_member(Director& d);
chain::Conviction await_conviction(Director& d, Seat seat, chain::Offence offence);
void expect_outcome(Director& d, const Bank::Holder& signer, const chain::Action& action,
                    Reason reason = Reason::ok);
// In the first group, reserves included.
Amount allocation(Director& d, AccountId account, AssetId asset);
// A packet as that trader's client would tag it for that sequencer, but with this committee tag.
Bytes retag(const Trader& trader, const Host& sequencer, Bytes packet, Tag committee_tag);
bool is_for_the_log(const Packet& packet, const Host& sequencer);
// As that voter's steward would, from the time on.
void send_as(Director& d, const Host& voter, const chain::Action& action);

}  // namespace sunbook::sim::plots
