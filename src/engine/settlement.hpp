// Lane work: limits, reserves, the settlement of fills, and the records that report them.
#pragma once

#include "book/host.hpp"
#include "engine/events.hpp"
#include "engine/state.hpp"

namespace sunbook {

class Settlement {
 public:
  // What stands in for the state that lanes share.
  struct Share {
    const OrderTable* orders;
    u32 room;                // that many may be in the table
    Amount* fees = nullptr;  // by book, to be paid in later; or null, to pay them at once
  };

  Settlement(EngineState& state, EventBuffer& events)
      : Settlement(state, events, {.orders = &state.markets.front().orders(), .room = state.limits.orders}) {}
  Settlement(EngineState& state, EventBuffer& events, const Share& share)
      : state_(state), events_(events), share_(share) {}

  void pay_fee(const BookSpec& spec, Amount fee) {
    if (fee.zero()) return;
    state_.balance(spec.fee_account, spec.quote).available += fee;
    state_.touched_accounts.mark(spec.fee_account.value);
  }

  [[nodiscard]] Reason admit(const Book& book, const Terms& terms, const Order* replaced) {
    const Account& account = state_.account(terms.account);
    const Listing& listing = state_.listing(book.id);
    if (account.row.frozen != 0) return Reason::account_frozen;
    if (listing.halted) return Reason::book_halted;
    if (terms.open + terms.filled > listing.spec.limits.max_qty) return Reason::order_too_large;
    if (replaced == nullptr) {
      if (account.orders >= state_.limits.orders_per_account) return Reason::too_many_orders;
      if (share_.orders->size() >= share_.room) return Reason::orders_full;
    }
    if (outside_collar(terms.price, book.last_trade, listing.spec.limits.collar_ppm))
      return Reason::price_collar;

    const Collateral& collateral = listing[terms.flags.side()];
    admitted_ = {&state_.balance(terms.account, collateral.asset()), collateral.of(terms.price, terms.open)};
    Amount funds = admitted_.balance->available;
    if (replaced != nullptr) funds += collateral.of(replaced->price, replaced->open);
    return admitted_.amount <= funds ? Reason::ok : Reason::insufficient_funds;
  }

  // Always the order that was admitted last.
  void entered(const Order& order) {
    admitted_.balance->available -= admitted_.amount;
    admitted_.balance->reserved += admitted_.amount;
    ++state_.account(order.account).orders;
  }

  void acked(const Order& order) {
    report(order.event(RecordKind::ack, Cause::none, order.price, order.open));
  }

  // Where a trade moves money, unless a chain must hold it back.
  void filled(const Order& order, Ticks price, Lots qty, Cause part) {
    const Listing& listing = state_.listing(order.book);
    const BookSpec& spec = listing.spec;
    const auto [goods, value, fee] = listing.cost_of(price, qty, part);
    shrunk(order, qty);
    // A seller's signs are a buyer's, turned round.
    const u128 turn = u128{0} - static_cast<u8>(order.side());
    const auto signed_for_side = [&](Amount amount) { return Amount{(amount.value ^ turn) - turn}; };
    state_.balance(order.account, spec.base).available += signed_for_side(goods);
    state_.balance(order.account, spec.quote).available -= signed_for_side(value) + fee;
    if (share_.fees != nullptr) {
      share_.fees[order.book.value] += fee;
    } else {
      pay_fee(spec, fee);
    }
    state_.account(order.account).orders -= order.open.zero() ? 1U : 0U;
    report(order.event(RecordKind::fill, part, price, qty));
  }

  void shrunk(const Order& order, Lots by) {
    const Collateral& collateral = state_.listing(order.book)[order.side()];
    Balance& balance = state_.balance(order.account, collateral.asset());
    const Amount amount = collateral.of(order.price, by);
    balance.reserved -= amount;
    balance.available += amount;
  }

  void withdrawn(const Order& order) {
    shrunk(order, order.open);
    --state_.account(order.account).orders;
  }

  void out(const Order& order, Cause cause) {
    withdrawn(order);
    report(order.event(RecordKind::out, cause, order.price, order.open));
  }

  void uncrossed(const Book& book, Ticks price, u64 volume) {
    events_.push({.record = Record::with_number(RecordKind::uncross, volume, book.id, price)});
  }

  // An event that takes the session's next record number.
  void report(const Event& event) {
    ++state_.session(event.session).next_record;
    state_.touched_sessions.mark_shared(state_.slot_of(event.session));
    events_.push(event);
  }

  void reject(SessionId session, const Message& message, Reason reason) {
    report({.session = session, .record = Record::reject(message, reason)});
  }

  void seen(SessionId session, const Message& heartbeat) {
    events_.push({.session = session,
                  .record = Record::with_number(RecordKind::seen, heartbeat.record_number().value)});
  }

 protected:
  struct Reserve {
    Balance* balance;
    Amount amount;
  };

  EngineState& state_;
  EventBuffer& events_;
  Share share_;
  Reserve admitted_{};
};

}  // namespace sunbook
