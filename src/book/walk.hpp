// Visiting one side's orders in priority.
#pragma once

#include "book/market.hpp"

namespace sunbook {

// Yields the orders at `limit` or better. Those that it has yielded may be removed while it is in use.
class Cursor {
 public:
  Cursor(const Market& market, const Ladder& ladder, Ticks limit)
      : market_(market), ladder_(ladder), limit_(rank_of(ladder.side(), limit)) {
    enter_level(ladder.best);
  }

  // 0 at the end.
  Handle next() {
    if (live_ == 0 && !advance()) return 0;
    const Handle order = chunk_->orders[static_cast<u32>(std::countr_zero(live_))];
    live_ &= live_ - 1;
    return order;
  }

 private:
  void enter_level(u32 level) {
    rank_ = market_.levels().rank(level);
    ended_ = level == 0 || rank_ > limit_;
    next_chunk_ = ended_ ? 0 : market_.levels()[level].queue.head;
  }

  bool advance() {
    if (next_chunk_ == 0 && !ended_) enter_level(market_.levels().after(ladder_, rank_));
    if (ended_) return false;
    chunk_ = &market_.queues()[next_chunk_];
    live_ = chunk_->live;
    next_chunk_ = chunk_->chain;
    __builtin_prefetch(&market_.queues()[next_chunk_]);
    return true;
  }

  const Market& market_;
  const Ladder& ladder_;
  u32 limit_;
  u32 rank_ = 0;
  bool ended_ = false;
  Handle next_chunk_ = 0;
  const Queues::Chunk* chunk_ = nullptr;
  u32 live_ = 0;
};

// The limit that takes in every order of a side.
constexpr Ticks any_price(Side side) { return price_of(side, ~u32{0}); }

// For long walks: fetches orders from memory well before their turn. `visit` may remove the order that it is
// given, and returns whether to go on.
template <class Visit>
void walk(const Market& market, const Ladder& ladder, Ticks limit, Visit visit) {
  constexpr u32 ahead = 32;
  const OrderTable& orders = market.orders();
  Cursor cursor(market, ladder, limit);
  std::array<Handle, ahead> coming{};
  const auto fetch = [&](Handle& slot) {
    slot = cursor.next();
    __builtin_prefetch(&orders[slot], 1);
  };
  for (Handle& slot : coming) fetch(slot);
  for (u32 turn = 0;; ++turn) {
    const Handle handle = coming[turn % ahead];
    if (handle == 0) return;
    fetch(coming[turn % ahead]);
    orders.prefetch_links(orders[coming[(turn + ahead / 2) % ahead]]);
    if (!visit(handle)) return;
  }
}

}  // namespace sunbook
