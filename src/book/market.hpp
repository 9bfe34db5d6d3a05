#pragma once

#include <vector>

#include "book/book.hpp"
#include "book/order_table.hpp"
#include "book/queues.hpp"
#include "book/rank_sets.hpp"

namespace sunbook {

struct Level {
  u64 key;   // ladder and rank
  u64 lots;  // open, in all its orders
  Queues::Queue queue;
  Handle chain;

  [[nodiscard]] u32 rank() const { return static_cast<u32>(key); }
};

// The books of a group and the tables that they share. It keeps orders in priority; it applies no rules.
class Market {
 public:
  Market(Capacity orders, u32 books, u32 sessions, u64 seed)
      : orders_(orders, sessions, seed),
        levels_(eighth_expected(orders), seed),
        queues_(eighth_expected(orders)),
        ranks_(eighth_expected(orders), seed) {
    books_.reserve(books);
  }

  BookId add_book() { return books_.emplace_back(BookId{static_cast<u16>(books_.size() + 1)}).id; }
  [[nodiscard]] bool has_book(BookId id) const { return id.value - size_t{1} < books_.size(); }
  [[nodiscard]] auto& book(this auto& self, BookId id) { return self.books_[id.value - size_t{1}]; }
  [[nodiscard]] auto& orders(this auto& self) { return self.orders_; }
  [[nodiscard]] const Level& level(Handle handle) const { return levels_[handle]; }
  [[nodiscard]] const Queues& queues() const { return queues_; }

  [[nodiscard]] Handle find_level(const Ladder& ladder, Ticks price) const {
    return levels_.find(make_key(ladder.number, rank_of(ladder.side(), price)));
  }

  // The best level that is worse than `rank`, or 0.
  [[nodiscard]] Handle level_after(const Ladder& ladder, u32 rank) const {
    const auto next = ranks_.after(ladder.number, rank);
    return next ? levels_.find(make_key(ladder.number, *next)) : 0;
  }

  // Puts an order at the back of its price's queue.
  void enqueue(Book& book, Handle handle) {
    Order& order = orders_[handle];
    Ladder& ladder = book[order.side()];
    const u32 rank = rank_of(order.side(), order.price);
    order.level = levels_.find(make_key(ladder.number, rank));
    if (order.level == 0) order.level = add_level(ladder, rank);
    Level& level = levels_[order.level];
    level.lots += order.open.value;
    order.place = queues_.push(level.queue, handle);
    orders_.touched().mark(handle);
  }

  void dequeue(Handle handle) {
    const Order& order = orders_[handle];
    Level& level = levels_[order.level];
    level.lots -= order.open.value;
    if (queues_.remove(level.queue, order.place)) remove_level(book(order.book)[order.side()], order.level);
    orders_.touched().mark(handle);
  }

  void remove(Handle handle) {
    dequeue(handle);
    orders_.erase(handle);
  }

  // Takes lots off a queued order, which keeps its place.
  void shrink(Handle handle, Lots by) {
    Order& order = orders_[handle];
    order.open -= by;
    levels_[order.level].lots -= by.value;
    orders_.touched().mark(handle);
  }

 private:
  // Any number of orders may each have a price of their own, but usually many share one.
  static Capacity eighth_expected(Capacity orders) {
    return {.most = orders.most, .expected = orders.expected / 8};
  }

  [[gnu::noinline]] Handle add_level(Ladder& ladder, u32 rank) {
    const Handle level =
        levels_.insert({.key = make_key(ladder.number, rank), .lots = 0, .queue = queues_.create()});
    ranks_.insert(ladder.number, rank);
    ladder.best = rank < ladder.best_rank ? level : ladder.best;
    ladder.best_rank = std::min<u64>(rank, ladder.best_rank);
    return level;
  }

  [[gnu::noinline]] void remove_level(Ladder& ladder, Handle level) {
    const u32 rank = levels_[level].rank();
    levels_.erase(level);
    ranks_.erase(ladder.number, rank);
    if (level != ladder.best) return;
    ladder.best = level_after(ladder, rank);
    ladder.best_rank = ladder.best == 0 ? Ladder::empty : levels_[ladder.best].rank();
  }

  OrderTable orders_;
  KeyedPool<Level> levels_;
  Queues queues_;
  RankSets ranks_;
  std::vector<Book> books_;
};

}  // namespace sunbook
