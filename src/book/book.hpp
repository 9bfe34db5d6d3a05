#pragma once

#include <array>

#include "book/pool.hpp"
#include "protocol/message.hpp"

namespace sunbook {

// A price as one side sees it: the lower the rank, the better. Both sides then share one code path.
constexpr u32 rank_of(Side side, Ticks price) { return price.value ^ (static_cast<u32>(side) - 1U); }
constexpr Ticks price_of(Side side, u32 rank) { return {rank_of(side, {rank})}; }

// One side of a book.
struct Ladder {
  static constexpr u64 empty = u64{1} << 32U;

  u64 best_rank = empty;
  u32 best = 0;    // a level, or 0
  u32 number = 0;  // unique in its market

  [[nodiscard]] Side side() const { return static_cast<Side>(number & 1U); }
  // Zero if there is none.
  [[nodiscard]] Ticks best_price() const {
    return best == 0 ? Ticks{} : price_of(side(), static_cast<u32>(best_rank));
  }
  // Whether an opposite order with this limit would trade here.
  [[nodiscard]] bool reached_by(Ticks limit) const { return best_rank <= rank_of(side(), limit); }
};

// Fixed when an auction starts to collect.
struct Auction {
  Ticks reference;
  Ticks low;
  Ticks high;
};

// A book's orders and levels are kept by its Market.
struct alignas(64) Book {
  explicit Book(BookId book)
      : ladders{{{.number = u32{book.value} * 2}, {.number = u32{book.value} * 2 + 1}}}, id(book) {}

  auto& operator[](this auto& self, Side side) { return self.ladders[static_cast<size_t>(side)]; }
  [[nodiscard]] bool collecting() const { return !auction.reference.zero(); }

  std::array<Ladder, 2> ladders;
  BookId id;
  Ticks last_trade;
  Auction auction;
};

}  // namespace sunbook
