#pragma once

#include "replica/tip.hpp"

namespace sunbook {

struct Salvage {
  Chain blocks;
  bool complete{};  // false if there is more than one commit can hold
};

// What a failover saves: the longest run of entries after `parent` that `support` of the holdings have. Each
// holding is one voter's blocks from the height after the parent's, with their entries checked.
Salvage salvage(const Venue& venue, Tip parent, const std::vector<Chain>& holdings, size_t support);

// Ends what was saved with the voters' own seal.
void add_seal(const Venue& venue, Tip parent, Chain& saved);

}  // namespace sunbook
