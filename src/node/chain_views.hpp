// A chain's own final state as JSON.
#pragma once

#include "node/views.hpp"

namespace sunbook {

inline constexpr size_t most_rows_shown = 256;

Json chain_view(const Venue& venue, const Replica& replica);
// For an account that exists.
Json chain_account_view(const Replica& replica, AccountId id);
Json commit_view(const chain::StateCommit& commit);
Json charge_view(const chain::State& state, const chain::Charge& charge);
// The oldest `skipped` are left out.
Json convictions_view(const chain::State& state, u64 skipped);
Json conviction_count_view(const chain::State& state);
// `measuring` is what this node has yet to report.
Json fairness_view(const chain::State& state, std::span<const chain::Fairness> measuring);

}  // namespace sunbook
