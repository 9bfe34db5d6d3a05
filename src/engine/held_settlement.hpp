#pragma once

#include "engine/settlement.hpp"

namespace sunbook {

// Settles one packet in chain mode, where it may yet be busted. Both sides of a fill pay, and neither is
// paid.
class HeldSettlement : public Settlement {
 public:
  HeldSettlement(EngineState& state, EventBuffer& events, SessionId session, Time stamp)
      : Settlement(state, events),
        escrow_(*state.escrow),
        fees_(escrow_.pledges[state.slot_of(session)].fees),
        stamp_(stamp) {}

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): the matcher takes either class as a template
  [[nodiscard]] Reason admit(const Book& book, const Terms& terms, const Order* replaced) {
    if (escrow_.dues[terms.account.value].value >= million) return Reason::fees_owed;
    // Its uncross waits for what it has collected to be final.
    if (const Time end = state_.listing(book.id).uncross_at; end != Time{} && stamp_ >= end)
      return Reason::book_halted;
    const Side side = terms.flags.side();
    crosses_ = !book.collecting() && book[opposite(side)].reached_by(terms.price);
    improves_ = !book.collecting() && !crosses_ && terms.flags.tif() != TimeInForce::ioc &&
                rank_of(side, terms.price) < book[side].best_rank;
    // A bust must be able to report every hold at once.
    if (crosses_ && escrow_.holds.size() >= state_.limits.orders) return Reason::orders_full;
    return Settlement::admit(book, terms, replaced);
  }

  // The message has been charged as one that joins a queue.
  void entered(const Order& order) {
    if (crosses_ || improves_)
      fees_ += Amount{improves_ ? escrow_.row.improve_fee : 0} - Amount{escrow_.row.message_fee};
    Settlement::entered(order);
  }

  // The taker's comes first.
  void filled(const Order& order, Ticks price, Lots qty, Cause part) {
    const Listing& listing = state_.listing(order.book);
    const auto [goods, value, fee] = listing.cost_of(price, qty, part);
    auto& holds = escrow_.holds;
    if (part == Cause::taker) {
      if (holds.full()) holds.set_capacity(holds.capacity() * 2);
      holds.push_back({.number = ++escrow_.row.fills,
                       .book = order.book,
                       .price = price,
                       .qty = qty,
                       .goods = goods,
                       .value = value});
    }
    const bool buys = order.side() == Side::buy;
    (buys ? holds.back().buyer : holds.back().seller) = HoldRow::Party{.session = order.session(),
                                                                       .account = order.account,
                                                                       .order = order.id(),
                                                                       .part = part,
                                                                       .stamp = order.stamp,
                                                                       .fee = fee};
    if (part == Cause::maker) escrow_.output.trades.push_back(holds.back());

    shrunk(order, qty);
    state_.balance(order.account, listing[order.side()].asset()).available -= buys ? value + fee : goods;
    state_.account(order.account).orders -= order.open.zero() ? 1U : 0U;
    report(order.event(RecordKind::fill, part, price, qty));
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  Escrow& escrow_;
  Amount& fees_;
  Time stamp_;
  bool crosses_ = false;
  bool improves_ = false;
};

}  // namespace sunbook
