// What a chain's directives do.
#pragma once

#include "reference/state.hpp"

namespace sunbook::reference {

// An action has an outcome.
std::optional<Outcome> obey(State& state, Time stamp, const chain::Directive& directive);

}  // namespace sunbook::reference
