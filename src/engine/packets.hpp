#pragma once

#include "book/lookahead.hpp"
#include "engine/events.hpp"
#include "engine/state.hpp"
#include "protocol/entry.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// Runs a packet on the only lane: its session's number, its rate limit, then each message. Any but the next
// packet of an open session does nothing.
void run_packet(EngineState& state, EventBuffer& events, Time stamp, const Request& request);

// The same for a window's packet, whose messages keep the verdicts that they were given.
void run_window_packet(EngineState& state, EventBuffer& events, const Entry& entry, const Request& request);

// A book with nothing to go by begins its auction with the window's first order for it.
bool may_begin_auction(const EngineState& state, EntryKind kind, const Message& message);
// Does that if it is due, and returns the window's verdict.
Reason obey_window(EngineState& state, EntryKind kind, const Message& message);

// Unless the book is halted or collects already, or has no reference price even with `fallback`.
void begin_window_auction(EngineState& state, BookId id, Ticks fallback);

inline void look_ahead(Lookahead& lookahead, const Request& request) {
  const SessionId session = request.header().session;
  for (size_t i = 0; i < request.count(); ++i) lookahead.add(session, request.message(i).id);
}

// Cancels every order of an open session.
void cancel_orders(EngineState& state, EventBuffer& events, SessionId session, Cause cause);

}  // namespace sunbook
