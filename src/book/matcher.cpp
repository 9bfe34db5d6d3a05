#include "book/matcher.hpp"

#include "book/walk.hpp"

namespace sunbook {
namespace {

bool enough_offered(const Market& market, const Ladder& makers, const Terms& terms) {
  const u32 limit = rank_of(makers.side(), terms.price);
  u64 offered = 0;
  market.for_each_level(makers, [&](Ticks price, const Level& level) {
    if (rank_of(makers.side(), price) > limit) return false;
    offered += level.lots;
    return offered < terms.open.value;
  });
  return offered >= terms.open.value;
}

}  // namespace

bool can_fill(const Market& market, const Book& book, const Terms& terms) {
  const Ladder& makers = book[opposite(terms.flags.side())];
  // The levels' totals settle most cases without a look at any order.
  if (!enough_offered(market, makers, terms)) return false;
  if (terms.flags.stp() == SelfTrade::allow) return true;

  Cursor cursor(market, makers, terms.price);
  for (u64 offered = 0; offered < terms.open.value;) {
    const Handle handle = cursor.next();
    if (handle == 0) return false;
    const Order& maker = market.orders()[handle];
    if (maker.account != terms.account) {
      offered += maker.open.value;
    } else if (terms.flags.stp() != SelfTrade::cancel_oldest) {
      return false;
    }
  }
  return true;
}

}  // namespace sunbook
