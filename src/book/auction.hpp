// The call auction, and the date roll.
#pragma once

#include "book/matcher.hpp"

namespace sunbook {

// The last trade, or else the best bid, the best ask or `fallback`, moved into the spread. Zero if there is
// none.
Ticks reference_price(ConstMarkets markets, BookId book, Ticks fallback);

// The auction that reaches `band` ticks to each side of `reference`.
Auction auction_around(Ticks reference, u32 band);

struct Clearing {
  Ticks price;  // zero if nothing crosses
  u64 volume{};
};

// The most volume, then the least imbalance, then the nearest to the reference, then the lowest.
Clearing find_clearing(ConstMarkets markets, BookId book);

namespace detail {

// Puts out the chosen orders among those at `limit` or better.
template <BookHost Host>
void sweep(Markets markets, BookId book, Side side, Ticks limit, Cause cause, auto chosen, Host& host) {
  walk_all(markets, book, side, limit, [&](Market& market, Handle handle) {
    if (chosen(market.orders()[handle].flags.tif())) put_out(market, handle, cause, host);
    return true;
  });
}

}  // namespace detail

// Ends a book's auction.
template <BookHost Host>
[[gnu::flatten]] void uncross(Markets markets, BookId id, Host& host) {
  const Book& book = markets.front().book(id);
  const Clearing clearing = find_clearing(markets, id);
  host.uncrossed(book, clearing.price, clearing.volume);
  if (clearing.volume > 0) {
    set_last_trade(markets, id, clearing.price);
    for (const Side side : {Side::buy, Side::sell}) {
      u64 left = clearing.volume;
      walk_all(markets, id, side, clearing.price, [&](Market& market, Handle handle) {
        const Lots qty{static_cast<u32>(std::min<u64>(left, market.orders()[handle].open.value))};
        fill_resting(market, handle, clearing.price, qty, Cause::auction, host);
        left -= qty.value;
        return left > 0;
      });
    }
  }
  // These can have entered only during the auction, and so only inside its band.
  const auto fleeting = [](TimeInForce tif) {
    return tif == TimeInForce::ioc || tif == TimeInForce::auction;
  };
  detail::sweep(markets, id, Side::buy, book.auction.low, Cause::auction, fleeting, host);
  detail::sweep(markets, id, Side::sell, book.auction.high, Cause::auction, fleeting, host);
  set_auction(markets, id, {});
}

template <BookHost Host>
void expire_day_orders(Markets markets, BookId book, Host& host) {
  const auto for_the_day = [](TimeInForce tif) { return tif == TimeInForce::day; };
  for (const Side side : {Side::buy, Side::sell})
    detail::sweep(markets, book, side, any_price(side), Cause::expired, for_the_day, host);
}

}  // namespace sunbook
