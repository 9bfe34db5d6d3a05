#pragma once

#include <vector>

#include "book/levels.hpp"
#include "book/order_table.hpp"
#include "core/team.hpp"

namespace sunbook {

// One lane's part of a group's books, and the tables that they share. It keeps orders in priority; it applies
// no rules.
class alignas(apart) Market {
 public:
  Market(Capacity orders, u32 books, u32 sessions, u64 seed)
      : orders_(orders, sessions, seed),
        levels_(orders, seed),
        queues_({.most = orders.most, .expected = orders.expected / 8}) {
    books_.reserve(books);
  }

  BookId add_book() { return books_.emplace_back(BookId{static_cast<u16>(books_.size() + 1)}).id; }
  [[nodiscard]] bool has_book(BookId id) const { return id.value - size_t{1} < books_.size(); }
  [[nodiscard]] auto& book(this auto& self, BookId id) { return self.books_[id.value - size_t{1}]; }
  [[nodiscard]] auto& orders(this auto& self) { return self.orders_; }
  [[nodiscard]] const Levels& levels() const { return levels_; }
  [[nodiscard]] const Queues& queues() const { return queues_; }

  // An empty one if no order has that price.
  [[nodiscard]] const Level& level_at(const Ladder& ladder, Ticks price) const {
    return levels_.at(ladder, rank_of(ladder.side(), price));
  }

  // Puts an order at the back of its price's queue.
  void enqueue(Book& book, Handle handle) {
    Order& order = orders_[handle];
    order.level = levels_.open(book[order.side()], rank_of(order.side(), order.price));
    Level& level = levels_[order.level];
    level.lots += order.open.value;
    order.place = queues_.push(level.queue, handle);
    orders_.touched().mark(handle);
  }

  void dequeue(Handle handle) {
    const Order& order = orders_[handle];
    Level& level = levels_[order.level];
    level.lots -= order.open.value;
    if (queues_.remove(level.queue, order.place)) levels_.close(book(order.book)[order.side()], order.level);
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
  OrderTable orders_;
  Levels levels_;
  Queues queues_;
  std::vector<Book> books_;
};

}  // namespace sunbook
