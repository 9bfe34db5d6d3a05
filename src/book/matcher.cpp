#include "book/matcher.hpp"

#include "book/walk.hpp"

namespace sunbook {
namespace {

bool enough_offered(const Market& market, const Ladder& makers, const Terms& terms) {
  const u32 limit = rank_of(makers.side(), terms.price);
  u64 offered = 0;
  for (Handle handle = makers.best; handle != 0;) {
    const Level& level = market.level(handle);
    if (level.rank() > limit) break;
    offered += level.lots;
    if (offered >= terms.open.value) return true;
    handle = market.level_after(makers, level.rank());
  }
  return false;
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
