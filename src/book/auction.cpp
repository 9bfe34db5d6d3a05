#include "book/auction.hpp"

#include <tuple>

namespace sunbook {
namespace {

u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

}  // namespace

Ticks reference_price(const Book& book, Ticks fallback) {
  const Ticks bid = book[Side::buy].best_price();
  const Ticks ask = book[Side::sell].best_price();
  for (const Ticks choice : {book.last_trade, bid, ask, fallback}) {
    if (choice.zero()) continue;
    return ask.zero() ? std::max(choice, bid) : std::min(std::max(choice, bid), ask);
  }
  return {};
}

Auction auction_around(Ticks reference, u32 band) {
  return {.reference = reference,
          .low = {reference.value > band ? reference.value - band : 1},
          .high = {reference.value + std::min(band, ~reference.value)}};
}

Clearing find_clearing(const Market& market, const Book& book) {
  const Ladder& bids = book[Side::buy];
  const Ladder& asks = book[Side::sell];
  if (bids.best == 0 || !asks.reached_by(bids.best_price())) return {};

  // Volume is zero outside these prices, and they lie inside the band, which bounds the work.
  const u64 low = asks.best_price().value;
  const u64 high = bids.best_price().value;
  const auto lots_at = [&](const Ladder& ladder, u64 price) {
    return market.level_at(ladder, {static_cast<u32>(price)}).lots;
  };

  u64 demand = 0;
  for (u64 price = low; price <= high; ++price) demand += lots_at(bids, price);

  u64 supply = 0;
  Clearing best;
  std::tuple<u64, u64, u64> lowest_cost{~u64{0}, 0, 0};
  // Demand only falls, so once it is below the best volume no higher price can win.
  for (u64 price = low; price <= high && demand >= best.volume; ++price) {
    supply += lots_at(asks, price);
    const u64 volume = std::min(demand, supply);
    const std::tuple cost{~volume, distance(demand, supply), distance(price, book.auction.reference.value)};
    if (cost < lowest_cost) {
      lowest_cost = cost;
      best = {.price = {static_cast<u32>(price)}, .volume = volume};
    }
    demand -= lots_at(bids, price);
  }
  return best;
}

}  // namespace sunbook
