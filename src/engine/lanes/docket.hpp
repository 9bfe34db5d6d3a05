// What a lane and the matcher leave for each other within a round.
#pragma once

#include "engine/state.hpp"

namespace sunbook {

// A message's place in its round: its packet's place, counted from 1, then its own in the packet.
using Position = u32;
inline constexpr Position positions_per_packet = 16;
inline constexpr Position end_of_round = ~Position{0};

// A fill-or-kill order whose check could take in any number of makers. It is checked on settled books, whose
// totals are exact, and so its packet has a round to itself.
constexpr bool is_far_reaching(OrderFlags flags, Lots qty) {
  constexpr Lots few{64};
  return flags.tif() == TimeInForce::fok && (qty > few || flags.stp() == SelfTrade::cancel_oldest);
}

// A message that its lane has seen, and has yet to settle.
struct Step {
  // An order is in its queue already, with its funds reserved. An `examined` one is shown to the matcher.
  enum class Kind : u8 { quiet, examined, take_off, reject, seen };

  Position position;
  Handle handle;
  SessionId session;
  u16 next;  // step of the same order, or 0
  Kind kind;
  Reason reason;  // of a reject
  Message message;

  [[nodiscard]] Lots lots_off() const {
    return message.kind == MessageKind::reduce ? message.qty : Lots{~u32{0}};
  }
};

// An order as the matcher sees it. It is whole in itself, since each look into another core's cache costs as
// much as several messages.
struct Offer {
  Time stamp;
  Handle handle;
  AccountId account;
  Ticks price;
  Lots open;
  Position arrives;  // 0 if it was there before the lane ran ahead
  Position shrinks;  // at its next take-off, or `end_of_round`
  Lots shrinks_by;
  u16 later;  // the step of the take-off after that, or 0
  BookId book;
  OrderFlags flags;
  u8 index;
  u8 lane;

  [[nodiscard]] Priority priority() const { return priority_of(rank_of(flags.side(), price), stamp, index); }
};

// The matcher has filled one of the lane's orders, put it out, or refused it.
struct Ruling {
  Position position;
  u32 turn;  // orders the rulings of all lanes
  Handle handle;
  Ticks price;
  Lots qty;
  Cause cause;
  Reason refusal;
};

struct alignas(apart) Docket {
  Docket(const Market& own, u8 number, u32 most_orders, size_t most_steps)
      : market(own), lane(number), steps(most_steps + 1), first_steps(size_t{most_orders} + 2) {
    examined.reserve(most_steps);
    rulings.reserve(2 * most_steps);
  }

  [[nodiscard]] std::span<const Step> used() const { return std::span(steps).subspan(1, count); }

  [[nodiscard]] Offer offer(Handle handle) const {
    const Order& order = market.orders()[handle];
    Offer made{.stamp = order.stamp,
               .handle = handle,
               .account = order.account,
               .price = order.price,
               .open = order.open,
               .later = first_steps[handle],
               .book = order.book,
               .flags = order.flags,
               .index = order.index,
               .lane = lane};
    if (const Step& first = steps[made.later]; made.later != 0 && first.kind != Step::Kind::take_off) {
      made.arrives = first.position;
      made.later = first.next;
    }
    next_take_off(made);
    return made;
  }

  void next_take_off(Offer& offer) const {
    offer.shrinks = end_of_round;
    if (offer.later == 0) return;
    const Step& step = steps[offer.later];
    offer.shrinks = step.position;
    offer.shrinks_by = step.lots_off();
    offer.later = step.next;
  }

  const Market& market;
  u8 lane;
  std::vector<Step> steps;  // from 1
  Slab<u16> first_steps;    // by order, or 0
  alignas(apart) u16 count = 0;
  std::vector<Offer> examined;
  alignas(apart) std::vector<Ruling> rulings;
};

// Has the lines of another core's writing on their way.
template <class T>
void fetch_all(const std::vector<T>& items, size_t from = 0) {
  const auto bytes = std::as_bytes(std::span(items).subspan(from));
  for (size_t at = 0; at < bytes.size(); at += 64) __builtin_prefetch(&bytes[at]);
}

}  // namespace sunbook
