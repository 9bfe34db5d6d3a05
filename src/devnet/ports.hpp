// Loopback ports for a devnet.
#pragma once

#include <set>
#include "core/address.hpp"

namespace sunbook {

// Whether so many from that one on can be listened on.
bool are_free(Address address, u32 ports);
// The first of so many that are free and not yet `chosen`. No other devnet chooses them while this process
// lives, so they stay free until its nodes start, and while one is down.
Address free_address(std::set<u16>& chosen, u32 ports = 1);

}  // namespace sunbook
