#include "engine/packets.hpp"

#include "book/auction.hpp"
#include "engine/escrow.hpp"
#include "engine/held_settlement.hpp"
#include "engine/packet_run.hpp"

namespace sunbook {
namespace {

void run_screened(EngineState& state, EventBuffer& events, Time stamp, const Request& request, auto screen) {
  SessionRow* session = begin_packet(state, request);
  if (session == nullptr) return;
  Clerk<AtOnce> clerk(state, state.markets.front(), Settlement(state, events));
  PacketRun(clerk, *session, stamp).run(request, 0, request.count(), screen);
}

}  // namespace

[[gnu::flatten]] void run_packet(EngineState& state, EventBuffer& events, Time stamp,
                                 const Request& request) {
  run_screened(state, events, stamp, request, [](const Message&) { return Reason::ok; });
}

[[gnu::flatten]] void run_window_packet(EngineState& state, EventBuffer& events, const Entry& entry,
                                        const Request& request) {
  run_screened(state, events, entry.stamp, request,
               [&](const Message& message) { return obey_window(state, entry.kind, message); });
}

[[gnu::flatten]] void run_held_packet(EngineState& state, EventBuffer& events, const Entry& entry,
                                      const Request& request) {
  SessionRow* session = begin_packet(state, request);
  if (session == nullptr) return;
  Escrow& escrow = *state.escrow;
  if (entry.kind == EntryKind::packet) escrow.row.last_packet = entry.stamp;
  Amount& fees = escrow.pledges[state.slot_of(session->id)].fees;
  Clerk<AtOnce, HeldSettlement> clerk(state, state.markets.front(),
                                      HeldSettlement(state, events, session->id, entry.stamp));
  PacketRun(clerk, *session, entry.stamp).run(request, 0, request.count(), [&](const Message& message) {
    if (message.kind != MessageKind::heartbeat) fees += {escrow.row.message_fee};
    return entry.kind == EntryKind::packet ? Reason::ok : obey_window(state, entry.kind, message);
  });
}

bool may_begin_auction(const EngineState& state, EntryKind kind, const Message& message) {
  return message.kind == MessageKind::new_order && window_verdict(kind, message) == Reason::ok &&
         state.has_book(message.book) && !state.book(message.book).collecting() &&
         !state.listing(message.book).halted;
}

Reason obey_window(EngineState& state, EntryKind kind, const Message& message) {
  if (may_begin_auction(state, kind, message)) begin_window_auction(state, message.book, message.price);
  return window_verdict(kind, message);
}

void begin_window_auction(EngineState& state, BookId id, Ticks fallback) {
  if (state.book(id).collecting() || state.listing(id).halted) return;
  if (const Ticks reference = reference_price(state.markets, id, fallback); !reference.zero())
    set_auction(state.markets, id, auction_around(reference, state.listing(id).spec.band));
}

void cancel_orders(EngineState& state, EventBuffer& events, SessionId session, Cause cause) {
  Settlement settlement(state, events);
  Desk(state.market_of(state.session(session).account), settlement).cancel_all(session, cause);
}

}  // namespace sunbook
