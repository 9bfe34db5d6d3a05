#include "engine/lane.hpp"

#include "book/auction.hpp"
#include "book/desk.hpp"
#include "engine/settlement.hpp"

namespace sunbook {
namespace {

// A session may run one second ahead of its rate, and two with what only takes orders away.
constexpr Duration order_burst = seconds(1);
constexpr Duration cancel_burst = seconds(2);

class PacketRun {
 public:
  PacketRun(EngineState& state, EventBuffer& events, SessionRow& session, Time stamp)
      : state_(state),
        session_(session),
        settlement_(state, events),
        desk_(state.market, settlement_),
        origin_{.session = session.id, .account = session.account, .stamp = stamp},
        debt_(session.busy_until - stamp) {}

  // `screen` sees each message first, and may refuse it.
  void run(const Request& request, auto screen) {
    for (size_t index = 0; index < request.count(); ++index) {
      const Message message = request.message(index);
      origin_.index = static_cast<u8>(index);
      const Reason verdict = screen(message);
      if (const Reason reason = verdict == Reason::ok ? handle(message) : verdict; reason != Reason::ok) {
        settlement_.report({.session = origin_.session, .record = Record::reject(message, reason)});
      }
    }
    session_.busy_until = origin_.stamp + debt_;
  }

 private:
  Reason handle(const Message& message) {
    // The two common kinds come first, as plain branches, which cost less than a jump table when
    // mispredicted.
    if (message.kind == MessageKind::new_order) {
      return spend(order_burst) ? desk_.submit(origin_, message) : Reason::rate_limited;
    }
    if (message.kind == MessageKind::cancel && message.owner() == SessionId{}) {
      return spend(cancel_burst) ? desk_.cancel(origin_.session, message.id) : Reason::rate_limited;
    }
    switch (message.kind) {
      case MessageKind::replace:
        return spend(order_burst) ? desk_.replace(origin_, message) : Reason::rate_limited;
      case MessageKind::reduce:
        return spend(cancel_burst) ? desk_.reduce(origin_.session, message) : Reason::rate_limited;
      case MessageKind::cancel:
      case MessageKind::cancel_all:
        return spend(cancel_burst) ? cancel_for_owner(message) : Reason::rate_limited;
      case MessageKind::heartbeat:
        settlement_.announce(
            {.session = origin_.session,
             .record = Record::with_number(RecordKind::seen, message.record_number().value)});
        return Reason::ok;
      default: return Reason::bad_message;
    }
  }

  bool spend(Duration burst) {
    if (debt_ + session_.cost > burst) return false;
    debt_ += session_.cost;
    return true;
  }

  // The `out` records go to the orders' own session, so the sender is told by a `done`.
  Reason cancel_for_owner(const Message& message) {
    const SessionId owner = message.owner() == SessionId{} ? origin_.session : message.owner();
    if (!state_.is_open(owner) || state_.session(owner).account != origin_.account)
      return Reason::unknown_session;
    Record done{.kind = RecordKind::done};
    if (message.kind == MessageKind::cancel_all) {
      done.qty = {desk_.cancel_all(owner, Cause::cancel)};
    } else {
      const Reason reason = desk_.cancel(owner, message.id);
      if (reason != Reason::ok || owner == origin_.session) return reason;
      done.id = message.id;
      done.qty = {1};
    }
    settlement_.report({.session = origin_.session, .record = done});
    return Reason::ok;
  }

  EngineState& state_;
  SessionRow& session_;
  Settlement settlement_;
  Desk<Settlement> desk_;
  Origin origin_;
  Duration debt_;
};

void run_screened(EngineState& state, EventBuffer& events, Time stamp, const Request& request, auto screen) {
  const RequestHeader header = request.header();
  SessionRow& session = state.session(header.session);
  if (!state.is_open(header.session) || header.number != session.next_packet) return;
  ++session.next_packet;
  state.touched_sessions.mark(state.slot_of(session.id));
  PacketRun(state, events, session, stamp).run(request, screen);
}

}  // namespace

[[gnu::flatten]] void run_packet(EngineState& state, EventBuffer& events, Time stamp,
                                 const Request& request) {
  run_screened(state, events, stamp, request, [](const Message&) { return Reason::ok; });
}

[[gnu::flatten]] void run_window_packet(EngineState& state, EventBuffer& events, const Entry& entry,
                                        const Request& request) {
  run_screened(state, events, entry.stamp, request, [&](const Message& message) {
    const Reason verdict = window_verdict(entry.kind, message);
    if (verdict == Reason::ok && message.kind == MessageKind::new_order &&
        state.market.has_book(message.book))
      begin_window_auction(state, message.book, message.price);
    return verdict;
  });
}

void begin_window_auction(EngineState& state, BookId id, Ticks fallback) {
  Book& book = state.market.book(id);
  if (book.collecting() || state.listing(id).halted) return;
  if (const Ticks reference = reference_price(book, fallback); !reference.zero())
    book.auction = auction_around(reference, state.listing(id).spec.band);
}

void cancel_orders(EngineState& state, EventBuffer& events, SessionId session, Cause cause) {
  Settlement settlement(state, events);
  Desk(state.market, settlement).cancel_all(session, cause);
}

}  // namespace sunbook
