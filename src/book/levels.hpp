#pragma once

#include "book/book.hpp"
#include "book/queues.hpp"
#include "book/rank_sets.hpp"

namespace sunbook {

struct Level {
  u64 lots;  // open, in all its orders
  Queues::Queue queue;
};

// The price levels of every ladder. They come in pages of neighbouring ranks, so that a level begins and ends
// by a bit. Only pages with orders exist, which lets prices be any distance apart.
class Levels {
 public:
  Levels(Capacity orders, u64 seed)
      : pages_(pages_for(orders), seed), page_numbers_(pages_for(orders), seed) {}

  // A level is its page's handle and its place there. Those of page 0 are always empty.
  auto& operator[](this auto& self, u32 level) {
    return self.pages_[level / page_size].levels[level % page_size];
  }
  [[nodiscard]] u32 rank(u32 level) const {
    return static_cast<u32>(pages_[level / page_size].key) * page_size + level % page_size;
  }

  // An empty one if no order has that rank.
  [[nodiscard]] const Level& at(const Ladder& ladder, u32 rank) const {
    return pages_[pages_.find(key_of(ladder, rank))].levels[rank % page_size];
  }

  // The best level that is worse than `rank`, or 0.
  [[nodiscard]] u32 after(const Ladder& ladder, u32 rank) const {
    const Handle page = pages_.find(key_of(ladder, rank));
    const u32 worse = pages_[page].used & (~1U << (rank % page_size));
    return worse != 0 ? first_of(page, worse) : first_after_page(ladder, rank / page_size);
  }

  // Finds or begins a level, which must then be given an order.
  u32 open(Ladder& ladder, u32 rank) {
    Handle page = pages_.find(key_of(ladder, rank));
    if (page == 0) page = add_page(ladder, rank);
    pages_[page].used |= 1U << (rank % page_size);
    const u32 level = page * page_size + rank % page_size;
    ladder.best = pick(rank < ladder.best_rank, level, ladder.best);
    ladder.best_rank = std::min<u64>(rank, ladder.best_rank);
    return level;
  }

  // For a level whose last order has gone.
  void close(Ladder& ladder, u32 level) {
    Page& page = pages_[level / page_size];
    page.used &= ~(1U << (level % page_size));
    if (page.used == 0) {
      remove_page(ladder, level / page_size);
    } else {
      // Nothing changes unless this was the best, which costs less to work out than to ask.
      set_best(ladder, first_of(ladder.best / page_size, pages_[ladder.best / page_size].used));
    }
  }

 private:
  static constexpr u32 page_size = 32;

  struct alignas(32) Page {
    u64 key;  // ladder and page number
    Handle* back;
    Handle chain;
    u32 used;  // a bit for each level with orders
    std::array<Level, page_size> levels;
  };

  // Every order may have a page to itself, but usually very many share one.
  static Capacity pages_for(Capacity orders) {
    return {.most = orders.most, .expected = orders.expected / 128};
  }
  static u64 key_of(const Ladder& ladder, u32 rank) { return make_key(ladder.number, rank / page_size); }
  static u32 first_of(Handle page, u32 bits) {
    return page * page_size + static_cast<u32>(std::countr_zero(bits));
  }

  void set_best(Ladder& ladder, u32 level) const {
    ladder.best = level;
    ladder.best_rank = level == 0 ? Ladder::empty : rank(level);
  }

  [[nodiscard]] u32 first_after_page(const Ladder& ladder, u32 number) const;
  Handle add_page(const Ladder& ladder, u32 rank);
  void remove_page(Ladder& ladder, Handle page);

  KeyedPool<Page> pages_;
  RankSets page_numbers_;
};

}  // namespace sunbook
