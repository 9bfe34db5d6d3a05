// What transactions do.
#pragma once

#include "reference/state.hpp"

namespace sunbook::reference {

// Empty unless the transaction used its nonce.
std::optional<Outcome> apply_transaction(State& state, const Venue& venue, GroupId group, Time stamp,
                                         const Transaction& transaction);

// For a chain, which needs no signature.
Outcome act_as_admin(State& state, Time stamp, const Action& action);

}  // namespace sunbook::reference
