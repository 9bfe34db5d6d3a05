#include "book/matcher.hpp"

namespace sunbook {

namespace {

bool enough_offered(ConstMarkets markets, BookId book, const Terms& terms) {
  const Side side = opposite(terms.flags.side());
  const u32 limit = rank_of(side, terms.price);
  u64 offered = 0;
  for_each_price(markets, book, side, [&](Ticks price, u64 lots) {
    if (rank_of(side, price) > limit) return false;
    offered += lots;
    return offered < terms.open.value;
  });
  return offered >= terms.open.value;
}

}  // namespace

bool can_fill(ConstMarkets markets, BookId book, Terms terms) {
  // The levels' totals settle most cases without a look at any order.
  if (!enough_offered(markets, book, terms)) return false;
  if (terms.flags.stp() == SelfTrade::allow) return true;
  FillCount count(terms);
  walk_all(markets, book, opposite(terms.flags.side()), terms.price,
           [&](const Market& market, Handle handle) { return count.add(market.orders()[handle]); });
  return count.fills();
}

}  // namespace sunbook
