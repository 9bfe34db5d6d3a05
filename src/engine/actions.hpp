#pragma once

#include "engine/events.hpp"
#include "engine/state.hpp"

namespace sunbook {

// Carries out what a transaction asks, once its envelope has been checked. A refusal changes nothing.
Outcome perform(EngineState& state, EventBuffer& events, Time stamp, AccountId signer, const Action& action);

// Whether the terms are within bounds, and name assets and an account that exist.
Reason check_spec(const EngineState& state, const BookSpec& spec);

bool is_in_bounds(const BookSpec& spec);
bool is_in_bounds(const CreateAsset& asset);

// These check nothing.
void open_session(EngineState& state, EventBuffer& events, SessionId id, AccountId account,
                  const OpenSession& terms);
void close_session(EngineState& state, EventBuffer& events, SessionId id, Cause cause);

}  // namespace sunbook
