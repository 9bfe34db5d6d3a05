// Which engine orders a venue's blocks, and on what terms.
#pragma once

#include <string>
#include "core/names.hpp"
#include "core/time.hpp"
#include "crypto/hash.hpp"
#include "crypto/keys.hpp"

namespace sunbook {

// The last two are Sumeragi: with a vote for each voter, or with voters elected and weighed by stake.
SUNBOOK_ENUM(Protocol, simplex, sumeragi, npos)

// A number that an operator can set, by its key under [sumeragi].
template <class Settings>
struct Knob {
  std::string_view key;
  u64 Settings::* field;
  u64 least;
  u64 most;
};

// What all nodes agree on. Spans are in log time.
struct SumeragiParameters {
  u64 block_time_ms = 250;   // from which the timeouts follow; no block waits for it
  u64 min_finality_ms = 10;  // no timeout is shorter
  u64 collectors = 1;
  u64 redundant_collectors = 3;

  u64 window_blocks = 20;
  u64 view_change_pressure = 200;  // these four are in thousandths
  u64 view_change_clear = 50;
  u64 spacing_pressure = 1300;
  u64 spacing_clear = 1100;
  u64 step_up_bps = 1000;
  u64 step_down_bps = 100;
  u64 min_factor_bps = 10'000;
  u64 max_factor_bps = 20'000;

  u64 period_ms = 3'600'000;
  u64 commit_window_ms = 100'000;
  u64 reveal_window_ms = 40'000;

  u64 max_validators = 100;
  u64 min_self_bond = 1000;
  u64 nominator_pct = 25;
  u64 seat_band_pct = 5;
  u64 entity_pct = 25;

  u64 evidence_horizon_ms = 7'200'000;
  u64 activation_lag_ms = 1000;
  u64 slashing_delay_ms = 259'200'000;
  u64 slash_ppm = 100'000;
};

std::span<const Knob<SumeragiParameters>> sumeragi_knobs();
// What is wrong with them, beginning with the key at fault.
std::optional<std::string> find_fault(const SumeragiParameters& parameters);

inline constexpr NodeId no_voter{255};
inline constexpr u64 most_stake = u64{1} << 53U;  // in all, so that JSON holds any sum of it
inline constexpr size_t most_stakers = 4096;

// Issues stake to a key. With a voter, that key becomes the voter's owner, and the stake its own bond.
struct StakeGrant {
  PublicKey staker{};
  u64 amount{};
  NodeId voter = no_voter;
};
// From the next handoff on.
struct Tune {
  u16 knob{};
  u64 value{};
};
// Cancels the penalty for that evidence, if it is still waiting.
struct Pardon {
  Hash evidence{};
};

}  // namespace sunbook
