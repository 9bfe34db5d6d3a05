#pragma once

#include "stake/electorate.hpp"

namespace sunbook::stake {

// What a candidate stands with: its own bond, and each nomination up to `nominator_pct` of the whole.
u64 standing_of(const Electorate& electorate, const Candidate& candidate);
u64 own_bond_of(const Electorate& electorate, const Candidate& candidate);

Election elect(const Electorate& electorate, HomeId home, Time time);

}  // namespace sunbook::stake
