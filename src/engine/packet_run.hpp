// How a packet's messages reach a desk.
#pragma once

#include "book/desk.hpp"
#include "engine/packets.hpp"
#include "engine/settlement.hpp"

namespace sunbook {

// A clerk's answer when the message must wait until all before it is settled. No client sees it.
inline constexpr Reason undecided{0xff};

// Carries messages out at once, on a state that is up to date.
template <class Executor, class Host = Settlement>
class Clerk {
 public:
  static constexpr bool forecasts = false;

  Clerk(EngineState& state, Market& market, const Host& settlement, Executor executor = {})
      : state_(state), settlement_(settlement), desk_(market, settlement_, executor) {}

  Reason submit(const Origin& origin, const Message& message) { return desk_.submit(origin, message); }
  Reason cancel(const Origin& origin, const Message& message) {
    return desk_.cancel(origin.session, message.id);
  }
  Reason reduce(const Origin& origin, const Message& message) {
    return desk_.reduce(origin.session, message);
  }
  Reason replace(const Origin& origin, const Message& message) { return desk_.replace(origin, message); }

  // The `out` records go to the orders' own session, so the sender is told by a `done`.
  Reason cancel_for_owner(const Origin& origin, const Message& message) {
    const SessionId owner = message.owner() == SessionId{} ? origin.session : message.owner();
    if (!state_.is_open(owner) || state_.session(owner).account != origin.account)
      return Reason::unknown_session;
    Record done{.kind = RecordKind::done};
    if (message.kind == MessageKind::cancel_all) {
      done.qty = {desk_.cancel_all(owner, Cause::cancel)};
    } else {
      const Reason reason = desk_.cancel(owner, message.id);
      if (reason != Reason::ok || owner == origin.session) return reason;
      done.id = message.id;
      done.qty = {1};
    }
    settlement_.report({.session = origin.session, .record = done});
    return Reason::ok;
  }

  void seen(const Origin& origin, const Message& heartbeat) { settlement_.seen(origin.session, heartbeat); }
  void reject(const Origin& origin, const Message& message, Reason reason) {
    settlement_.reject(origin.session, message, reason);
  }

 private:
  EngineState& state_;
  Host settlement_;
  Desk<Host, Executor> desk_;
};

// Takes the packet's number. Null for any but the next packet of an open session.
inline SessionRow* begin_packet(EngineState& state, const Request& request) {
  const RequestHeader header = request.header();
  SessionRow& session = state.session(header.session);
  if (!state.is_open(header.session) || header.number != session.next_packet) return nullptr;
  ++session.next_packet;
  state.touched_sessions.mark_shared(state.slot_of(session.id));
  return &session;
}

// Applies the session's rate limit, and hands each message to the clerk.
template <class AnyClerk>
class PacketRun {
 public:
  PacketRun(AnyClerk& clerk, SessionRow& session, Time stamp)
      : clerk_(clerk),
        session_(session),
        origin_{.session = session.id, .account = session.account, .stamp = stamp},
        debt_(session.busy_until - stamp) {}

  // `screen` sees each message first, and may refuse it. Returns the first that is undecided, or `end`.
  size_t run(const Request& request, size_t index, size_t end, auto screen) {
    for (; index < end; ++index) {
      const Message message = request.message(index);
      origin_.index = static_cast<u8>(index);
      const Duration debt = debt_;
      const Reason verdict = screen(message);
      const Reason reason = verdict == Reason::ok ? handle(message) : verdict;
      if (AnyClerk::forecasts && reason == undecided) {
        debt_ = debt;
        break;
      }
      if (reason != Reason::ok) clerk_.reject(origin_, message, reason);
    }
    session_.busy_until = origin_.stamp + debt_;
    return index;
  }

 private:
  // A session may run one second ahead of its rate, and two with what only takes orders away.
  static constexpr Duration order_burst = seconds(1);
  static constexpr Duration cancel_burst = seconds(2);

  Reason handle(const Message& message) {
    // The two common kinds come first, as plain branches, which cost less than a jump table when
    // mispredicted.
    if (message.kind == MessageKind::new_order)
      return spend(order_burst) ? clerk_.submit(origin_, message) : Reason::rate_limited;
    if (message.kind == MessageKind::cancel && message.owner() == SessionId{})
      return spend(cancel_burst) ? clerk_.cancel(origin_, message) : Reason::rate_limited;
    switch (message.kind) {
      case MessageKind::replace:
        return spend(order_burst) ? clerk_.replace(origin_, message) : Reason::rate_limited;
      case MessageKind::reduce:
        return spend(cancel_burst) ? clerk_.reduce(origin_, message) : Reason::rate_limited;
      case MessageKind::cancel:
      case MessageKind::cancel_all:
        return spend(cancel_burst) ? clerk_.cancel_for_owner(origin_, message) : Reason::rate_limited;
      case MessageKind::heartbeat: clerk_.seen(origin_, message); return Reason::ok;
      default: return Reason::bad_message;
    }
  }

  bool spend(Duration burst) {
    if (debt_ + session_.cost > burst) return false;
    debt_ += session_.cost;
    return true;
  }

  AnyClerk& clerk_;
  SessionRow& session_;
  Origin origin_;
  Duration debt_;
};

}  // namespace sunbook
