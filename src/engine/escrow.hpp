// An engine's side of chain mode.
#pragma once

#include "engine/events.hpp"
#include "engine/state.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// For a packet of any kind.
void run_held_packet(EngineState& state, EventBuffer& events, const Entry& entry, const Request& request);
// For any but an AdmitAccount or a ForcedPacket. An action has an outcome.
std::optional<Outcome> obey(EngineState& state, EventBuffer& events, Time stamp,
                            const chain::Directive& directive);

// For a pledge that says when it closed. The list is by that and then by id, so a snapshot gives the same
// one.
void note_closing(EngineState& state, SessionId session);

// Whether no order of a collecting book can be busted any more.
inline bool is_verified(const EngineState& state, BookId book) {
  const Time end = state.listing(book).uncross_at;
  return !state.escrow || state.escrow->row.verified >= (end != Time{} ? end : state.escrow->row.last_packet);
}

}  // namespace sunbook
