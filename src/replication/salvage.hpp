#pragma once

#include "replica/group_tip.hpp"

namespace sunbook {

struct Salvage {
  Chain blocks;
  bool complete{};  // false if there is more than one commit can hold
};

// One voter's blocks from the height after the parent's, with their entries checked.
struct Holding {
  Chain blocks;
  u64 weight = 1;
};

// What a failover saves: the longest run of entries after `parent` whose holders weigh `support`.
Salvage salvage(const Venue& venue, GroupTip parent, const std::vector<Holding>& holdings, u64 support);

// Of the last block that was saved, or else the parent's.
inline Phase phase_after(const GroupTip& parent, const Chain& saved) {
  return saved.empty() ? parent.phase : saved.back()->header.phase;
}

// Ends what was saved with the voters' own block: an opening if that is in a window, and otherwise a seal.
void end_phase(const Venue& venue, GroupTip parent, Chain& saved);

}  // namespace sunbook
