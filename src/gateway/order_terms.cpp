#include "gateway/order_terms.hpp"

#include <ranges>

#include "engine/pricing.hpp"

namespace sunbook {
namespace {

constexpr u64 ceiling = ~u32{0};
// A market order's limit lies at most a twentieth past the price at which the book would fill it now.
constexpr u64 slippage_parts = 20;

struct Reach {
  Ticks price;
  Lots lots;
};

Ticks last_price_for(const FeedBooks::Levels& levels, Lots wanted) {
  u64 lots = 0;
  for (const auto& [price, level] : levels) {
    lots += level.lots;
    if (lots >= wanted.value) return price;
  }
  return levels.rbegin()->first;
}

// Every lot is counted at the limit, so the order spends no more than that even if the book moves.
Reach buy_for(const FeedBooks::Levels& asks, u128 turnover) {
  Reach best;
  u64 offered = 0;
  for (const auto& [price, level] : asks) {
    offered += level.lots;
    const auto lots = static_cast<u32>(std::min<u128>({turnover / price.value, offered, ceiling}));
    if (lots <= best.lots.value) break;
    best = {.price = price, .lots = {lots}};
  }
  return best;
}

Reach sell_for(const FeedBooks::Levels& bids, u128 turnover) {
  Reach reach;
  for (const auto& [price, level] : bids) {
    const auto lots =
        static_cast<u32>(std::min<u128>({turnover / price.value, level.lots, ceiling - reach.lots.value}));
    if (lots > 0) reach = {.price = price, .lots = reach.lots + Lots{lots}};
    if (lots < level.lots) break;
    turnover -= u128{lots} * price.value;
  }
  return reach;
}

// The highest from `least` to `highest` whose reserve the account has, or else `least`.
u64 affordable(const BookSpec& spec, Lots lots, Amount funds, u64 least, u64 highest) {
  const Collateral collateral(spec, Side::buy);
  const auto prices =
      std::views::iota(static_cast<std::int64_t>(least + 1), static_cast<std::int64_t>(highest + 1));
  const auto end = std::ranges::partition_point(
      prices, [&](std::int64_t price) { return collateral.of({static_cast<u32>(price)}, lots) <= funds; });
  return least + static_cast<u64>(end - prices.begin());
}

Reach market_reach(const OrderTerms& terms, AccountId account, const Mirror& mirror) {
  const Instrument& book = terms.book;
  const bool buys = terms.flags.side() == Side::buy;
  const FeedBooks::Levels& levels = mirror.books()[book.id][opposite(terms.flags.side())];
  const Lots lots = terms.quantity ? quantity_in(book, *terms.quantity) : Lots{};
  if (levels.empty())
    throw ApiError(-2010, "There are no orders on the other side, so a market order has no price.");
  if (!terms.quantity) {
    const auto units = to_units(terms.quote_quantity.value(), book.quote.decimals);
    if (!units) throw ApiError(-1111, "Parameter 'quoteOrderQty' has too much precision.");
    const Reach reach = (buys ? buy_for : sell_for)(levels, units->value / book.spec.tick_value);
    if (reach.lots.zero()) throw ApiError(-1013, "Filter failure: NOTIONAL. That is not enough for one lot.");
    return reach;
  }
  const u64 needed = last_price_for(levels, lots).value;
  // Within the band that an auction would have, since a handoff's may begin before the order arrives.
  const u64 from = levels.begin()->first.value;
  const u64 reach = u64{book.spec.band} / 2;
  const u64 gone = buys ? needed - from : from - needed;
  const u64 margin = std::min(needed / slippage_parts, reach - std::min(reach, gone));
  if (!buys) return {.price = {static_cast<u32>(needed - margin)}, .lots = lots};
  const Amount funds = mirror.balance(account, book.spec.quote).available;
  return {.price = {static_cast<u32>(
              affordable(book.spec, lots, funds, needed, std::min(needed + margin, ceiling)))},
          .lots = lots};
}

// With a tenth to spare, since the last trade may have moved by the time that the order arrives.
Ticks within_collar(Ticks price, Side side, Ticks last_trade, u32 collar_ppm) {
  if (collar_ppm == 0 || last_trade.zero()) return price;
  const u64 reach = collar_reach(last_trade, collar_ppm) * 9 / 10;
  const u64 last = last_trade.value;
  return {static_cast<u32>(side == Side::buy ? std::min<u64>(price.value, last + reach)
                                             : std::max<u64>(price.value, last - std::min(last, reach)))};
}

}  // namespace

Ticks price_in(const Instrument& book, Decimal price) {
  const auto ticks = book.ticks_of(price);
  if (!ticks) throw ApiError(-1013, "Filter failure: PRICE_FILTER");
  return *ticks;
}

Lots quantity_in(const Instrument& book, Decimal quantity) {
  const auto lots = book.lots_of(quantity);
  if (!lots || *lots > book.spec.limits.max_qty) throw ApiError(-1013, "Filter failure: LOT_SIZE");
  return *lots;
}

Message message_for(const OrderTerms& terms, AccountId account, const Mirror& mirror) {
  const Instrument& book = terms.book;
  if (terms.price)
    return Message::new_order(book.id, {}, terms.flags, price_in(book, *terms.price),
                              quantity_in(book, terms.quantity.value()));
  const auto [price, lots] = market_reach(terms, account, mirror);
  const Side side = terms.flags.side();
  const TimeInForce tif = terms.flags.tif() == TimeInForce::fok ? TimeInForce::fok : TimeInForce::ioc;
  return Message::new_order(
      book.id, {}, OrderFlags::of(side, tif, false, terms.flags.stp()),
      within_collar(price, side, mirror.last_trade(book.id), book.spec.limits.collar_ppm), lots);
}

}  // namespace sunbook
