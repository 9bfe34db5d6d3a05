// Matcher work: everything that makes a trade in continuous trading.
#pragma once

#include "book/host.hpp"

namespace sunbook {

// Whether a fill-or-kill order would fill completely, under its self-trade mode.
bool can_fill(const Market& market, const Book& book, const Terms& terms);

template <BookHost Host>
void fill_resting(Market& market, Handle handle, Ticks price, Lots qty, Cause part, Host& host) {
  Order& order = market.orders()[handle];
  market.shrink(handle, qty);
  order.filled += qty;
  host.filled(order, price, qty, part);
  if (order.open.zero()) market.remove(handle);
}

// Trades an order that is in no queue. Returns false if nothing of it is left.
template <BookHost Host>
bool match(Market& market, Book& book, Order& taker, Host& host) {
  const Ladder& makers = book[opposite(taker.side())];
  for (Handle fetched = 0; makers.reached_by(taker.price);) {
    const Queues::Queue& queue = market.levels()[makers.best].queue;
    // Makers are often too old to be cached, so a chunk's are fetched together.
    if (std::exchange(fetched, queue.head) != queue.head) {
      market.queues().for_each_near_front(
          queue, [&](Handle next) { __builtin_prefetch(&market.orders()[next], 1); });
    }
    const Handle handle = market.queues().front(queue);
    const Order& maker = market.orders()[handle];
    if (const SelfTrade mode = taker.flags.stp();
        maker.account == taker.account && mode != SelfTrade::allow) {
      if (mode != SelfTrade::cancel_newest) put_out(market, handle, Cause::stp, host);
      if (mode == SelfTrade::cancel_oldest) continue;
      host.out(taker, Cause::stp);
      return false;
    }
    const Lots qty = std::min(taker.open, maker.open);
    book.last_trade = maker.price;
    taker.open -= qty;
    taker.filled += qty;
    host.filled(taker, maker.price, qty, Cause::taker);
    fill_resting(market, handle, maker.price, qty, Cause::maker, host);
    if (taker.open.zero()) return false;
  }
  return true;
}

}  // namespace sunbook
