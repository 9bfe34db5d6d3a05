// What each filing does to an electorate.
#pragma once

#include "stake/electorate.hpp"

namespace sunbook::stake {

// It must have passed `screen` at that place.
void apply(Electorate& electorate, const Venue& venue, const Filing& filing, const Place& place);
// Adds to that staker's bonded backing of that voter.
void back(Electorate& electorate, u16 staker, NodeId voter, u64 amount);

}  // namespace sunbook::stake
