// The rules for each message. What needs the other side of the book is left to the `Executor`.
#pragma once

#include "book/at_once.hpp"

namespace sunbook {

// Who sent a message, and its place in the log.
struct Origin {
  SessionId session;
  AccountId account;
  Time stamp;
  u8 index{};
};

constexpr Reason check_flags(OrderFlags flags, bool collecting) {
  if (!flags.known() || (flags.post_only() && flags.tif() > TimeInForce::day)) return Reason::bad_flags;
  if (flags.tif() == (collecting ? TimeInForce::fok : TimeInForce::auction)) return Reason::auction_phase;
  return Reason::ok;
}

// Those checks, worked out in advance for both phases.
inline constexpr auto flag_verdicts = [] {
  std::array<std::array<Reason, 256>, 2> verdicts{};
  for (size_t i = 0; i < 512; ++i) verdicts[i / 256][i % 256] = check_flags({static_cast<u8>(i)}, i >= 256);
  return verdicts;
}();

// A call that returns a reason other than `ok` has changed nothing.
template <BookHost Host, class Executor = AtOnce>
class Desk {
 public:
  Desk(Market& market, Host& host, Executor executor = {})
      : market_(market), orders_(market.orders()), host_(host), executor_(executor) {}

  Reason submit(const Origin& origin, const Message& message) {
    const OrderFlags flags = message.flags;
    if (!market_.has_book(message.book)) return Reason::unknown_book;
    Book& book = market_.book(message.book);
    if (message.qty.zero()) return Reason::bad_qty;
    if (message.price.zero()) return Reason::bad_tick;
    if (const Reason reason = flag_verdicts[book.collecting() ? 1 : 0][flags.bits]; reason != Reason::ok)
      return reason;
    const u64 key = order_key(origin.session, message.id);
    Handle& bucket = orders_.bucket(key);
    if (orders_.find(key, bucket) != 0) return Reason::duplicate_id;
    const Terms terms{.account = origin.account, .flags = flags, .price = message.price, .open = message.qty};
    if (const Reason reason = check_entry(book, terms, nullptr); reason != Reason::ok) return reason;

    const Handle handle = orders_.draft();
    orders_[handle].key = key;
    orders_[handle].book = book.id;
    if (enter(book, handle, terms, origin)) {
      orders_.keep(handle, bucket);
    } else {
      orders_.drop(handle);
    }
    return Reason::ok;
  }

  Reason cancel(SessionId owner, OrderId id) {
    const Handle handle = orders_.find(order_key(owner, id));
    if (handle == 0) return Reason::unknown_order;
    put_out(market_, handle, Cause::cancel, host_);
    return Reason::ok;
  }

  Reason reduce(SessionId owner, const Message& message) {
    if (message.qty.zero()) return Reason::bad_qty;
    const Handle handle = orders_.find(order_key(owner, message.id));
    if (handle == 0) return Reason::unknown_order;
    take_off(handle, message.qty);
    return Reason::ok;
  }

  Reason replace(const Origin& origin, const Message& message) {
    if (message.qty.zero()) return Reason::bad_qty;
    if (message.price.zero()) return Reason::bad_tick;
    const Handle handle = orders_.find(order_key(origin.session, message.id));
    if (handle == 0) return Reason::unknown_order;
    const Order& order = orders_[handle];
    const Lots open = message.qty - std::min(message.qty, order.filled);
    if (open.zero() || (message.price == order.price && open <= order.open)) {
      take_off(handle, order.open - open);
      return Reason::ok;
    }

    Book& book = market_.book(order.book);
    const Terms terms{.account = order.account,
                      .flags = order.flags,
                      .price = message.price,
                      .open = open,
                      .filled = order.filled};
    if (const Reason reason = check_entry(book, terms, &order); reason != Reason::ok) return reason;
    host_.withdrawn(order);
    market_.dequeue(handle);
    if (!enter(book, handle, terms, origin)) orders_.erase(handle);
    return Reason::ok;
  }

  // Returns how many there were.
  [[gnu::noinline]] u32 cancel_all(SessionId owner, Cause cause) {
    return orders_.for_each_of(owner, [&](Handle handle) { put_out(market_, handle, cause, host_); });
  }

  // Takes the order out if that leaves nothing.
  void take_off(Handle handle, Lots lots) {
    const Order& order = orders_[handle];
    if (lots >= order.open) {
      put_out(market_, handle, Cause::cancel, host_);
      return;
    }
    market_.shrink(handle, lots);
    host_.shrunk(order, lots);
    host_.acked(order);
  }

 private:
  Reason check_entry(Book& book, const Terms& terms, const Order* replaced) {
    if (book.collecting() && (terms.price < book.auction.low || terms.price > book.auction.high)) {
      return Reason::bad_tick;
    }
    if (const Reason reason = host_.admit(book, terms, replaced); reason != Reason::ok) return reason;
    return executor_.check(market_, book, terms, replaced, host_);
  }

  // Returns whether the order came to rest.
  bool enter(Book& book, Handle handle, const Terms& terms, const Origin& origin) {
    Order& order = orders_[handle];
    order.account = terms.account;
    order.flags = terms.flags;
    order.price = terms.price;
    order.open = terms.open;
    order.filled = terms.filled;
    order.stamp = origin.stamp;
    order.index = origin.index;
    host_.entered(order);
    return executor_.execute(market_, book, handle, terms, host_);
  }

  Market& market_;
  OrderTable& orders_;
  Host& host_;
  [[no_unique_address]] Executor executor_;
};

}  // namespace sunbook
