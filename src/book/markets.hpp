// A book as a whole, across the markets of all lanes.
#pragma once

#include <boost/container/static_vector.hpp>
#include <span>

#include "book/walk.hpp"

namespace sunbook {

// Each has every book, with the same last trade and auction, but only its own accounts' orders.
using Markets = std::span<Market>;
using ConstMarkets = std::span<const Market>;

// `Ladder::empty` if the side has no orders.
inline u64 best_rank(ConstMarkets markets, BookId book, Side side) {
  u64 best = Ladder::empty;
  for (const Market& market : markets) best = std::min(best, market.book(book)[side].best_rank);
  return best;
}

// Zero if there is none.
inline Ticks best_price(ConstMarkets markets, BookId book, Side side) {
  const u64 rank = best_rank(markets, book, side);
  return rank == Ladder::empty ? Ticks{} : price_of(side, static_cast<u32>(rank));
}

inline void set_auction(Markets markets, BookId book, const Auction& auction) {
  for (Market& market : markets) market.book(book).auction = auction;
}

inline void set_last_trade(Markets markets, BookId book, Ticks price) {
  for (Market& market : markets) market.book(book).last_trade = price;
}

// Calls `visit(price, lots)` from the best on, while it returns true.
template <class Visit>
void for_each_price(ConstMarkets markets, BookId book, Side side, Visit visit) {
  for (u64 rank = best_rank(markets, book, side); rank != Ladder::empty;) {
    const auto here = static_cast<u32>(std::exchange(rank, Ladder::empty));
    u64 lots = 0;
    for (const Market& market : markets) {
      const Ladder& ladder = market.book(book)[side];
      lots += market.levels().at(ladder, here).lots;
      if (const u32 next = market.levels().after(ladder, here))
        rank = std::min<u64>(rank, market.levels().rank(next));
    }
    if (!visit(price_of(side, here), lots)) return;
  }
}

// The lower, the sooner it trades. The lowest bits are free for the caller.
using Priority = u128;
inline constexpr u32 free_priority_bits = 28;

constexpr Priority priority_of(u32 rank, Time stamp, u8 index) {
  return u128{rank} << 96U | u128{stamp.value} << 32U | u128{index} << free_priority_bits;
}
inline Priority priority_of(const Order& order) {
  return priority_of(rank_of(order.side(), order.price), order.stamp, order.index);
}

// As `walk`, for all lanes. It calls `visit(market, handle)`.
template <class Each, class Visit>
void walk_all(std::span<Each> markets, BookId book, Side side, Ticks limit, Visit visit) {
  if (markets.size() == 1) {
    Each& market = markets.front();
    return walk(market, market.book(book)[side], limit, [&](Handle handle) { return visit(market, handle); });
  }
  struct Head {
    Cursor cursor;
    Handle first;
    Handle second;  // on its way from memory
  };
  boost::container::static_vector<Head, max_lanes> heads;
  boost::container::static_vector<Priority, max_lanes> heap;
  const auto advance = [&](size_t lane) {
    Head& head = heads[lane];
    head.first = std::exchange(head.second, head.cursor.next());
    __builtin_prefetch(&markets[lane].orders()[head.second], 1);
    if (head.first == 0) return;
    heap.push_back(priority_of(markets[lane].orders()[head.first]) | lane);
    std::ranges::push_heap(heap, std::greater{});
  };
  for (Each& market : markets) {
    Head& head = heads.emplace_back(Cursor(market, market.book(book)[side], limit), 0, 0);
    head.second = head.cursor.next();
    advance(heads.size() - 1);
  }
  while (!heap.empty()) {
    std::ranges::pop_heap(heap, std::greater{});
    const auto lane = static_cast<size_t>(heap.back() % max_lanes);
    heap.pop_back();
    if (!visit(markets[lane], heads[lane].first)) return;
    advance(lane);
  }
}

}  // namespace sunbook
