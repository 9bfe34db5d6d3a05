#pragma once

#include "book/desk.hpp"
#include "script/sandbox.hpp"

namespace sunbook::bench {

// One book with all of its rules, but no money and no limits. `Observer` is called with each event.
template <class Observer>
class BareBook {
 public:
  BareBook(u32 orders, u32 sessions, u64 seed, Observer observer)
      : market_({.most = orders, .expected = orders}, 1, std::bit_ceil(sessions + 1), seed),
        observer_(observer) {
    market_.add_book();
  }

  [[gnu::flatten]] void run(SessionId session, std::span<const Message> messages) {
    Desk desk(market_, *this);
    Origin origin{.session = session, .account = {session.value}, .stamp = {++stamp_}};
    for (const Message& message : messages) {
      if (const Reason reason = handle(desk, origin, message); reason != Reason::ok) {
        observer_(Event{.session = session, .record = Record::reject(message, reason)});
      }
      ++origin.index;
    }
  }

  [[nodiscard]] const Market& market() const { return market_; }

  Reason admit(const Book& /*book*/, const Terms& /*terms*/, const Order* /*replaced*/) { return Reason::ok; }
  void entered(const Order& /*order*/) {}
  void shrunk(const Order& /*order*/, Lots /*by*/) {}
  void withdrawn(const Order& /*order*/) {}
  void uncrossed(const Book& /*book*/, Ticks /*price*/, u64 /*volume*/) {}
  void acked(const Order& order) {
    observer_(order.event(RecordKind::ack, Cause::none, order.price, order.open));
  }
  void out(const Order& order, Cause cause) {
    observer_(order.event(RecordKind::out, cause, order.price, order.open));
  }
  void filled(const Order& order, Ticks price, Lots qty, Cause part) {
    observer_(order.event(RecordKind::fill, part, price, qty));
  }

 private:
  static Reason handle(auto& desk, const Origin& origin, const Message& message) {
    if (message.kind == MessageKind::new_order) return desk.submit(origin, message);
    if (message.kind == MessageKind::cancel) return desk.cancel(origin.session, message.id);
    if (message.kind == MessageKind::replace) return desk.replace(origin, message);
    if (message.kind == MessageKind::reduce) return desk.reduce(origin.session, message);
    desk.cancel_all(origin.session, Cause::cancel);
    return Reason::ok;
  }

  Market market_;
  Observer observer_;
  u64 stamp_ = 0;
};

}  // namespace sunbook::bench
