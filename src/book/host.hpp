#pragma once

#include <concepts>

#include "book/market.hpp"

namespace sunbook {

// An order that asks to enter a book, new or by a replace.
struct Terms {
  AccountId account;
  OrderFlags flags;
  Ticks price;
  Lots open;
  Lots filled;
};

// What a book tells its owner. Money, limits and responses are all on the far side of these calls.
template <class Host>
concept BookHost = requires(Host& host, const Book& book, const Terms& terms, const Order& order, Ticks price,
                            Lots lots, Cause cause, u64 volume) {
  // The venue's limits and funds. The last argument is the order being replaced, or null.
  { host.admit(book, terms, &order) } -> std::same_as<Reason>;
  host.entered(order);
  host.acked(order);
  host.filled(order, price, lots, cause);  // the order already shows the fill
  host.shrunk(order, lots);
  host.withdrawn(order);  // to enter again, with no `out`
  host.out(order, cause);
  host.uncrossed(book, price, volume);
};

// Removes a resting order.
template <BookHost Host>
void put_out(Market& market, Handle handle, Cause cause, Host& host) {
  host.out(market.orders()[handle], cause);
  market.remove(handle);
}

}  // namespace sunbook
