#include "reference/book.hpp"

#include <limits>
#include <tuple>

namespace sunbook::reference {
namespace {

u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

}  // namespace

void Book::insert(const Order& order) {
  std::vector<Order>& orders = queue(order.side());
  const auto worse = [&](const Order& other) { return !other.accepts(order.price); };
  orders.insert(std::ranges::find_if(orders, worse), order);
}

void Book::erase(const Order& order) {
  // Copied, since `order` may be the one in the list.
  std::erase_if(queue(order.side()), [session = order.session, order_id = order.id](const Order& other) {
    return other.session == session && other.id == order_id;
  });
}

bool Book::crosses(const Order& taker) const {
  const std::vector<Order>& makers = queue(opposite(taker.side()));
  return !makers.empty() && taker.accepts(makers.front().price);
}

bool Book::fills_completely(const Order& taker) const {
  const SelfTrade mode = taker.flags.stp();
  u64 found = 0;
  for (const Order& maker : queue(opposite(taker.side()))) {
    if (!taker.accepts(maker.price)) break;
    if (maker.account != taker.account || mode == SelfTrade::allow) {
      found += maker.open.value;
      if (found >= taker.open.value) return true;
    } else if (mode != SelfTrade::cancel_oldest) {
      break;
    }
  }
  return false;
}

bool Book::within_collar(Ticks price) const {
  if (spec.limits.collar_ppm == 0 || last_trade.zero()) return true;
  return distance(price.value, last_trade.value) * million <= u64{last_trade.value} * spec.limits.collar_ppm;
}

Ticks Book::choose_reference(Ticks fallback) const {
  Ticks price = last_trade;
  if (price.zero() && !buys.empty()) price = buys.front().price;
  if (price.zero() && !sells.empty()) price = sells.front().price;
  if (price.zero()) price = fallback;
  if (!buys.empty()) price = std::max(price, buys.front().price);
  if (!sells.empty()) price = std::min(price, sells.front().price);
  return price;
}

Band Book::band() const {
  constexpr u32 top = std::numeric_limits<u32>::max();
  return {.low = {reference.value > spec.band ? reference.value - spec.band : 1},
          .high = {top - reference.value > spec.band ? reference.value + spec.band : top}};
}

Clearing Book::clearing() const {
  // Tries every price of the band from the bottom up. Buys drop out of the demand from the back of their
  // list, and sells join the supply from the front of theirs.
  u64 demand = 0;
  u64 supply = 0;
  for (const Order& order : buys) demand += order.open.value;
  auto buy = buys.rbegin();
  auto sell = sells.begin();

  Clearing best;
  std::tuple<u64, u64> best_tie_break;
  const Band prices = band();
  for (u64 price = prices.low.value; price <= prices.high.value; ++price) {
    for (; buy != buys.rend() && buy->price.value < price; ++buy) demand -= buy->open.value;
    for (; sell != sells.end() && sell->price.value <= price; ++sell) supply += sell->open.value;
    const u64 volume = std::min(demand, supply);
    const std::tuple tie_break{distance(demand, supply), distance(price, reference.value)};
    if (volume > best.volume || (volume > 0 && volume == best.volume && tie_break < best_tie_break)) {
      best = {.price = {static_cast<u32>(price)}, .volume = volume};
      best_tie_break = tie_break;
    }
  }
  return best;
}

}  // namespace sunbook::reference
