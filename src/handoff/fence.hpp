#pragma once

#include "chain/state.hpp"
#include "handoff/window.hpp"
#include "protocol/reassign.hpp"
#include "replication/voter_memory.hpp"

namespace sunbook {

// The passage's own heads, moved on as far as these decisions of its last epoch prove final.
Result<std::vector<Reassignment::Head>> proven_heads(const Venue& venue, const Passage& passage,
                                                     const std::vector<Decision>& proofs);

Result<> check_authority(const Venue& venue, const SignedFenceOrder& signed_order, Time now);
// The same for a chain, where anyone may carry out what four operators have decided.
Result<> check_mandate(const Venue& venue, const chain::State& state, const SignedFenceOrder& signed_order);

// A voter's side of a reassignment. It may have been cut off before the Go, and so have no window; the
// certificates then show it what it is fenced from.
class Fence {
 public:
  Fence(const PeerContext& context, const Tip& log, const Window* window, VoterMemory& memory)
      : context_(context), venue_(context.venue), log_(log), window_(window), memory_(memory) {}

  // For an order whose authority was checked.
  Result<FenceAnswer> obey(const FenceOrder& order, Time now);

 private:
  [[nodiscard]] Result<> check(const FenceOrder& order, Time now) const;
  [[nodiscard]] FenceAnswer holdings(Epoch epoch) const;
  [[nodiscard]] Result<> check_record(const FenceOrder& order) const;

  const PeerContext& context_;
  const Venue& venue_;
  const Tip& log_;
  const Window* window_;
  VoterMemory& memory_;
};

}  // namespace sunbook
