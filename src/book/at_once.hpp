#pragma once

#include "book/matcher.hpp"

namespace sunbook {

// One side of a book that is all in one market.
template <BookHost Host>
class OwnMakers {
 public:
  OwnMakers(Market& market, Book& book, Side side, Host& host)
      : market_(market), book_(book), ladder_(book[side]), host_(host) {}

  [[nodiscard]] bool reached_by(Ticks limit) const { return ladder_.reached_by(limit); }

  [[nodiscard]] bool can_fill(const Terms& terms) const {
    return sunbook::can_fill({&market_, 1}, book_.id, terms);
  }

  const Order& first() {
    const Queues::Queue& queue = market_.levels()[ladder_.best].queue;
    // Makers are often too old to be cached, so a chunk's are fetched together.
    if (std::exchange(fetched_, queue.head) != queue.head) {
      market_.queues().for_each_near_front(
          queue, [&](Handle next) { __builtin_prefetch(&market_.orders()[next], 1); });
    }
    first_ = market_.queues().front(queue);
    return market_.orders()[first_];
  }

  void cancel_first() { put_out(market_, first_, Cause::stp, host_); }
  void cancel_taker(const Order& taker) { host_.out(taker, Cause::stp); }

  void trade(Order& taker, Lots qty) {
    const Ticks price = book_.last_trade = market_.orders()[first_].price;
    taker.open -= qty;
    taker.filled += qty;
    host_.filled(taker, price, qty, Cause::taker);
    fill_resting(market_, first_, price, qty, Cause::maker, host_);
  }

 private:
  Market& market_;
  Book& book_;
  const Ladder& ladder_;
  Host& host_;
  Handle fetched_ = 0;
  Handle first_ = 0;
};

// How a desk executes orders when its market is the only one.
struct AtOnce {
  static Reason check(Market& market, Book& book, const Terms& terms, const Order* /*replaced*/, auto& host) {
    OwnMakers makers(market, book, opposite(terms.flags.side()), host);
    return book.collecting() ? Reason::ok : check_against(makers, terms);
  }

  // For an order that is in no queue. Returns whether it came to rest.
  static bool execute(Market& market, Book& book, Handle handle, const Terms& terms, auto& host) {
    Order& order = market.orders()[handle];
    OwnMakers makers(market, book, opposite(terms.flags.side()), host);
    if (makers.reached_by(terms.price) && !book.collecting() && !match(makers, order)) return false;
    if (is_fleeting(book, terms.flags)) {
      host.out(order, Cause::ioc);
      return false;
    }
    market.enqueue(book, handle);
    host.acked(order);
    return true;
  }
};

}  // namespace sunbook
