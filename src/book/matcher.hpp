// The rules that make a trade in continuous trading, wherever the resting orders are kept.
#pragma once

#include "book/host.hpp"
#include "book/markets.hpp"

namespace sunbook {

// Works out whether a fill-or-kill order would fill completely, under its self-trade mode.
class FillCount {
 public:
  explicit FillCount(const Terms& terms) : terms_(terms) {}

  // Takes the makers within its limit in turn. Returns whether it needs another.
  bool add(const auto& maker) {
    const SelfTrade mode = terms_.flags.stp();
    if (maker.account == terms_.account && mode != SelfTrade::allow) return mode == SelfTrade::cancel_oldest;
    offered_ += maker.open.value;
    return !fills();
  }
  [[nodiscard]] bool fills() const { return offered_ >= terms_.open.value; }

 private:
  const Terms& terms_;
  u64 offered_ = 0;
};

// The same, for markets that are all settled.
bool can_fill(ConstMarkets markets, BookId book, Terms terms);

// The last checks of an order, which depend on the other side of a book that is not collecting.
Reason check_against(auto& makers, const Terms& terms) {
  if (terms.flags.post_only() && makers.reached_by(terms.price)) return Reason::post_only;
  if (terms.flags.tif() == TimeInForce::fok && !makers.can_fill(terms)) return Reason::fok_unfillable;
  return Reason::ok;
}

// Trades an order. Returns false if nothing of it is left.
bool match(auto& makers, auto& taker) {
  while (makers.reached_by(taker.price)) {
    const auto& maker = makers.first();
    if (const SelfTrade mode = taker.flags.stp();
        maker.account == taker.account && mode != SelfTrade::allow) {
      if (mode != SelfTrade::cancel_newest) makers.cancel_first();
      if (mode == SelfTrade::cancel_oldest) continue;
      makers.cancel_taker(taker);
      return false;
    }
    makers.trade(taker, std::min(taker.open, maker.open));
    if (taker.open.zero()) return false;
  }
  return true;
}

// Whether what is left of an order goes out at once.
inline bool is_fleeting(const Book& book, OrderFlags flags) {
  return flags.tif() == TimeInForce::ioc && !book.collecting();
}

template <BookHost Host>
void fill_resting(Market& market, Handle handle, Ticks price, Lots qty, Cause part, Host& host) {
  Order& order = market.orders()[handle];
  market.shrink(handle, qty);
  order.filled += qty;
  host.filled(order, price, qty, part);
  if (order.open.zero()) market.remove(handle);
}

}  // namespace sunbook
