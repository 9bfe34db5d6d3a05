#include "sim/scenario.hpp"

namespace sunbook::sim {

std::vector<Scenario> replication_scenarios() {
  using enum Fault;
  using enum Treason;
  using enum Scenario::Promise;
  return {
      {.name = "REP-calm",
       .about = "No fault, so no failover, halt or voided response",
       .promise = undisturbed},
      {.name = "REP-dead-voter",
       .about = "One voter is gone, and its views are skipped without harm",
       .voters = {4, 7},
       .bare_quorum = true,
       .promise = nothing_voided},
      {.name = "REP-bad-network",
       .about = "Datagrams are lost, repeated, reordered, corrupted and delayed",
       .faults = {loss, duplication, reordering, corruption, delay}},
      {.name = "REP-partitions",
       .about = "The network splits, one way or both",
       .faults = {partition, one_way_partition, loss}},
      {.name = "REP-pauses", .about = "Nodes stop and go on", .faults = {pause, sequencer_pause}},
      {.name = "REP-crashes",
       .about = "Nodes die, and lose what they had not synced",
       .faults = {kill, power_cut, death_in_a_write, death_in_a_send}},
      {.name = "REP-sequencer-crash",
       .about = "The sequencer dies between two datagrams, and every response stands",
       .faults = {sequencer_death},
       .promise = nothing_voided},
      {.name = "REP-lone-sequencer",
       .about = "A sequencer that is cut off answers on, is deposed, and returns as standby",
       .faults = {lone_sequencer, sequencer_pause}},
      {.name = "REP-gate",
       .about = "Without a quorum the venue halts, and with one it resumes",
       .faults = {quorum_loss}},
      {.name = "REP-blackout", .about = "Power fails everywhere at once", .faults = {blackout, lost_votes}},
      {.name = "REP-lost-tail",
       .about = "Power fails before any log is synced, and the journals must be pieced together",
       .faults = {late_finality},
       .voters = {4},
       .lazy_log = true},
      {.name = "REP-full-disk", .about = "A node whose disk is full stops", .faults = {full_disk, kill}},
      {.name = "REP-bit-rot",
       .about = "A bit flips in a log, a journal or a snapshot",
       .faults = {bit_rot, lost_votes},
       .snapshots = true},
      {.name = "REP-lost-disk",
       .about = "A node loses files, and a voter must not contradict what it has forgotten",
       .faults = {lost_disk, lost_disk, lost_votes, partition},
       .voters = {4, 4, 5, 7}},
      {.name = "REP-clocks", .about = "Clocks are off, and jump", .faults = {clock_skew, clock_step}},
      {.name = "REP-everything",
       .about = "Any fault of the network, a process, a disk or a clock",
       .faults = {loss,      duplication,      reordering,      corruption,      delay,    one_way_partition,
                  partition, lone_sequencer,   lost_votes,      late_finality,   pause,    kill,
                  power_cut, death_in_a_write, death_in_a_send, sequencer_death, blackout, full_disk,
                  bit_rot,   lost_disk,        clock_skew,      clock_step}},

      // Byzantine nodes.
      {.name = "REP-equivocating-sequencer",
       .about = "The sequencer signs two chains",
       .faults = {loss, reordering},
       .treasons = {equivocating_sequencer}},
      {.name = "REP-mute-sequencer",
       .about = "The sequencer is heard, but gives no valid block",
       .treasons = {mute_sequencer}},
      {.name = "REP-equivocating-leader",
       .about = "A leader proposes two blocks, or one that skips its parent",
       .faults = {lost_votes, partition, reordering},
       .treasons = {equivocating_leader}},
      {.name = "REP-vote-without-data",
       .about = "A voter signs whatever it hears of",
       .faults = {lost_votes, partition, blackout},
       .treasons = {voter_without_data}},
      {.name = "REP-twins",
       .about = "Two honest nodes share a voter's key",
       .faults = {partition, lost_votes},
       .treasons = {twins}},
      {.name = "REP-false-reports",
       .about = "A voter lies in a failover, and still every response stands",
       .faults = {sequencer_death},
       .treasons = {false_reports},
       .promise = nothing_voided},
      {.name = "REP-false-archive",
       .about = "A voter serves forged commits and snapshots",
       .faults = {long_absence, lost_disk},
       .treasons = {false_archive},
       .snapshots = true},
      {.name = "REP-garbage",
       .about = "A voter sends malformed, replayed and far-future messages, and floods",
       .faults = {sequencer_death, kill},
       .treasons = {garbage}},

      // Faults that other systems have shipped.
      {.name = "REP-three-of-five",
       .about = "Three of five voters are no quorum, since two such can share only a liar",
       .faults = {partition, lost_votes},
       .treasons = {equivocating_leader, twins},
       .voters = {5}},
      {.name = "REP-bare-quorum-restart",
       .about = "Recovered votes count, so a bare quorum starts again",
       .faults = {lost_votes, blackout, kill},
       .voters = {4},
       .bare_quorum = true},
      {.name = "REP-rebroadcast",
       .about = "A stuck voter repeats its votes, and invents none",
       .faults = {lost_votes, quorum_loss, power_cut},
       .voters = {4, 5}},
      {.name = "REP-last-view",
       .about = "A voter that is one view behind is brought along by that view's certificate",
       .faults = {lost_votes, one_way_partition},
       .voters = {4},
       .bare_quorum = true},
      {.name = "REP-announced-commit",
       .about = "What a node announces can be read from it, though it dies straight after",
       .faults = {death_in_a_send, lone_sequencer, loss},
       .voters = {1, 4}},
      {.name = "REP-torn-journal",
       .about = "A torn journal silences no voter",
       .faults = {death_in_a_write, blackout},
       .voters = {1, 4},
       .bare_quorum = true},
      {.name = "REP-restart-from-snapshot",
       .about = "Height and state are saved together, and replay stops at the final point",
       .faults = {death_in_a_write, power_cut, lone_sequencer},
       .snapshots = true},
      {.name = "REP-snapshot-transfer",
       .about = "A snapshot has the last price and the queues, and nothing unfinal",
       .faults = {long_absence, lost_disk, sequencer_death},
       .snapshots = true},
      {.name = "REP-signer-twice",
       .about = "A certificate counts no signer twice, and none that is no voter",
       .faults = {lost_votes},
       .treasons = {forged_certificates}},
      {.name = "REP-retired-key",
       .about = "A sequencer's key signs for no tenure but its own",
       .faults = {sequencer_death},
       .treasons = {retired_key}},
  };
}

const std::vector<Scenario>& scenarios() {
  static const std::vector<Scenario> all = [] {
    std::vector<Scenario> found = replication_scenarios();
    found.append_range(handoff_scenarios());
    found.append_range(lane_scenarios());
    found.append_range(data_scenarios());
    found.append_range(group_scenarios());
    found.append_range(chain_scenarios());
    found.append_range(sumeragi_scenarios());
    return found;
  }();
  return all;
}

}  // namespace sunbook::sim
