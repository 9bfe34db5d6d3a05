// What a Sumeragi voter tells its operator.
#pragma once

#include "consensus/sumeragi/messages.hpp"

namespace sunbook::sumeragi {

SUNBOOK_ENUM(Cause, missing_proposal, missing_payload, quorum_timeout, missing_qc, validation_reject, locked,
             silent_leader, cannot_vote, joined)
SUNBOOK_ENUM(Stage, propose, collect_da, collect_prevote, collect_precommit, collect_aggregator, commit,
             pipeline_total)
inline constexpr size_t cause_count = std::to_underlying(Cause::joined) + 1;
inline constexpr size_t stage_count = std::to_underlying(Stage::pipeline_total) + 1;

// Each is a metric, named sumeragi_NAME_total.
struct Counters {
  u64 blocks_committed{};
  u64 view_change_suggest{};
  u64 view_change_install{};
  u64 view_change_proof_accepted{};
  u64 view_change_proof_stale{};
  u64 view_change_proof_rejected{};
  u64 npos_collector_selected{};  // rounds in which this voter was among the first k
  u64 votes_ingested{};
  u64 certificates_formed{};
  u64 redundant_sends{};
  u64 gossip_fallback{};
  u64 pacemaker_backpressure_deferrals{};
  u64 block_created_dropped_by_lock{};
  u64 validation_reject{};
  u64 missing_block_fetch_signers{};
  u64 missing_block_fetch_topology{};
  u64 commit_conflict{};
  u64 membership_mismatch{};
  u64 adaptive_activations{};
  u64 da_gate_block{};  // payloads that had not come by the stream
  u64 rbc_sessions_opened{};
  u64 rbc_sessions_recovered{};
  u64 rbc_ready_broadcasts{};
  u64 rbc_deliver_broadcasts{};
  u64 rbc_chunks_received{};
  u64 rbc_payload_bytes_delivered{};
  u64 rbc_payload_bytes_served{};
  u64 rbc_mismatch{};
  u64 rbc_fallbacks{};
  u64 rbc_store_evictions{};
  u64 rbc_stash_chunks{};
  u64 rbc_stash_drops_cap{};
  u64 rbc_stash_drops_ttl{};
  u64 vrf_commits_emitted{};
  u64 vrf_reveals_emitted{};
  u64 vrf_rejects{};
};

struct StageLatency {
  static constexpr std::array<u64, 10> bounds_ms{1, 2, 5, 10, 25, 50, 100, 250, 1000, 5000};

  void add(Duration span) {
    average = sum.zero() ? span : (average * 7 + span) / 8;
    last = span;
    sum += span;
    ++counts[static_cast<size_t>(std::ranges::lower_bound(bounds_ms, span, {}, millis) - bounds_ms.begin())];
  }

  Duration last;
  Duration average;  // moving, with an eighth for the last
  Duration sum;
  std::array<u64, bounds_ms.size() + 1> counts{};
};

// Of all epochs of this process.
struct Telemetry {
  Counters counters;
  std::array<u64, cause_count> causes{};
  std::array<StageLatency, stage_count> stages{};
};

// Each is a metric, named sumeragi_NAME.
struct Gauges {
  u64 view_change_index{};
  u64 pacemaker_backoff{};  // the factor
  u64 pacemaker_view_timeout_target_ms{};
  u64 pacemaker_remaining_ms{};
  u64 collectors_targeted{};
  u64 adaptive_active{};
  u64 rbc_store_sessions{};
  u64 rbc_store_bytes{};
  u64 rbc_backlog_sessions_pending{};
  u64 rbc_backlog_chunks{};
  u64 rbc_stash_sessions{};
  u64 rbc_stash_bytes{};
};

struct SessionReport {
  Hash block{};
  Height height;
  u64 view{};
  u64 bytes{};
  u64 chunks{};
  u64 missing_chunks{};
  u64 ready{};
  bool held{};
  bool delivered{};
  bool recovered{};
};

// Where a voter stands now.
struct Situation {
  u64 round{};
  std::vector<NodeId> leaders;  // that it takes to be eligible
  std::optional<Vote> locked;
  std::optional<Vote> highest;
  std::optional<Stage> awaited;
  std::vector<NodeId> mismatched;
  Bytes conflict;  // the Commit certificates of two blocks for one height, if it has ever seen such
  std::vector<SessionReport> sessions;
  Gauges gauges;
};

}  // namespace sunbook::sumeragi
