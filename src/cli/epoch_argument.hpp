// What a venue's admin and a chain's operators both do about epochs.
#pragma once

#include "node/reassigner.hpp"
#include "runtime/http_io.hpp"

namespace sunbook {

// Throws InputError if one is wanted before an epoch that does not begin at midnight.
u8 leap_second_argument(const Genesis& genesis, Epoch epoch, bool wanted);

// Prints the outcome.
void run_reassignment(const Venue& venue, const Reassigner::Authority& authority, std::span<const Url> nodes,
                      const chain::Reassign& wish, bool json);

}  // namespace sunbook
