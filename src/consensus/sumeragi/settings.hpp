// What each node may set for itself. None of it can change what becomes final.
#pragma once

#include "protocol/consensus_terms.hpp"

namespace sunbook::sumeragi {

struct Tuning {
  bool mode_flip_enabled = true;
  bool mismatch_fail_closed = false;
  bool adaptive = false;

  u64 parallel_fanout = 0;

  // Each follows from the block time while it is 0.
  u64 propose_ms = 0;
  u64 da_ms = 0;
  u64 prevote_ms = 0;
  u64 precommit_ms = 0;
  u64 commit_ms = 0;
  u64 aggregator_ms = 0;

  u64 chunk_bytes = 64 << 10;
  u64 stash_slices = 256;  // these two are of one session
  u64 stash_bytes = 512 << 10;
  u64 stash_sessions = 32;
  u64 stash_ttl_ms = 2000;

  u64 signer_attempts = 1;
  u64 mismatch_threshold = 1;

  u64 latency_alert_ms = 400;
  u64 missing_burst = 2;
  u64 extra_ms = 100;
  u64 adaptive_collectors = 3;
  u64 cooldown_ms = 5000;
};

inline constexpr auto tuning_switches = std::to_array<std::pair<std::string_view, bool Tuning::*>>({
    {"mode_flip_enabled", &Tuning::mode_flip_enabled},
    {"gating.membership_mismatch_fail_closed", &Tuning::mismatch_fail_closed},
    {"adaptive_observability.enabled", &Tuning::adaptive},
});

inline constexpr auto tuning_knobs = std::to_array<Knob<Tuning>>({
    {"collectors.parallel_topology_fanout", &Tuning::parallel_fanout, 0, 254},
    {"advanced.npos.timeouts.propose_ms", &Tuning::propose_ms, 1, 600'000},
    {"advanced.npos.timeouts.da_ms", &Tuning::da_ms, 1, 600'000},
    {"advanced.npos.timeouts.prevote_ms", &Tuning::prevote_ms, 1, 600'000},
    {"advanced.npos.timeouts.precommit_ms", &Tuning::precommit_ms, 1, 600'000},
    {"advanced.npos.timeouts.commit_ms", &Tuning::commit_ms, 1, 600'000},
    {"advanced.npos.timeouts.aggregator_ms", &Tuning::aggregator_ms, 1, 600'000},
    {"advanced.rbc.chunk_max_bytes", &Tuning::chunk_bytes, 1280, 1U << 20U},
    {"advanced.rbc.pending_max_chunks", &Tuning::stash_slices, 1, 65'536},
    {"advanced.rbc.pending_max_bytes", &Tuning::stash_bytes, 1280, 1U << 26U},
    {"advanced.rbc.pending_session_limit", &Tuning::stash_sessions, 1, 1024},
    {"advanced.rbc.pending_ttl_ms", &Tuning::stash_ttl_ms, 1, 600'000},
    {"recovery.missing_block_signer_fallback_attempts", &Tuning::signer_attempts, 0, 100},
    {"gating.membership_mismatch_alert_threshold", &Tuning::mismatch_threshold, 1, 1000},
    {"adaptive_observability.qc_latency_alert_ms", &Tuning::latency_alert_ms, 1, 600'000},
    {"adaptive_observability.da_reschedule_burst", &Tuning::missing_burst, 1, 1000},
    {"adaptive_observability.pacemaker_extra_ms", &Tuning::extra_ms, 0, 600'000},
    {"adaptive_observability.collector_redundant_r", &Tuning::adaptive_collectors, 1, 254},
    {"adaptive_observability.cooldown_ms", &Tuning::cooldown_ms, 1, 3'600'000},
});

}  // namespace sunbook::sumeragi
