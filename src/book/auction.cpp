#include "book/auction.hpp"

#include <tuple>

namespace sunbook {
namespace {

u64 distance(u64 a, u64 b) { return a > b ? a - b : b - a; }

}  // namespace

Ticks reference_price(ConstMarkets markets, BookId book, Ticks fallback) {
  const Ticks bid = best_price(markets, book, Side::buy);
  const Ticks ask = best_price(markets, book, Side::sell);
  for (const Ticks choice : {markets.front().book(book).last_trade, bid, ask, fallback}) {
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

Clearing find_clearing(ConstMarkets markets, BookId book) {
  // Volume is zero outside these prices, and they lie inside the band, which bounds the work.
  const u64 low = best_price(markets, book, Side::sell).value;
  const u64 high = best_price(markets, book, Side::buy).value;
  if (low == 0 || low > high) return {};
  const u64 reference = markets.front().book(book).auction.reference.value;
  const auto lots_at = [&](Side side, u64 price) {
    u64 lots = 0;
    for (const Market& market : markets)
      lots += market.level_at(market.book(book)[side], {static_cast<u32>(price)}).lots;
    return lots;
  };

  u64 demand = 0;
  for (u64 price = low; price <= high; ++price) demand += lots_at(Side::buy, price);

  u64 supply = 0;
  Clearing best;
  std::tuple<u64, u64, u64> lowest_cost{~u64{0}, 0, 0};
  // Demand only falls, so once it is below the best volume no higher price can win.
  for (u64 price = low; price <= high && demand >= best.volume; ++price) {
    supply += lots_at(Side::sell, price);
    const u64 volume = std::min(demand, supply);
    const std::tuple cost{~volume, distance(demand, supply), distance(price, reference)};
    if (cost < lowest_cost) {
      lowest_cost = cost;
      best = {.price = {static_cast<u32>(price)}, .volume = volume};
    }
    demand -= lots_at(Side::buy, price);
  }
  return best;
}

}  // namespace sunbook
