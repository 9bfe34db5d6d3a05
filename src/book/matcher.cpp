#include "book/matcher.hpp"

namespace sunbook {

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

}  // namespace sunbook
