// The call auction, and the date roll.
#pragma once

#include "book/matcher.hpp"
#include "book/walk.hpp"

namespace sunbook {

// The last trade, or else the best bid, the best ask or `fallback`, moved into the spread. Zero if there is
// none.
Ticks reference_price(const Book& book, Ticks fallback);

// The auction that reaches `band` ticks to each side of `reference`.
Auction auction_around(Ticks reference, u32 band);

struct Clearing {
  Ticks price;  // zero if nothing crosses
  u64 volume{};
};

// The most volume, then the least imbalance, then the nearest to the reference, then the lowest.
Clearing find_clearing(const Market& market, const Book& book);

namespace detail {

// Puts out the chosen orders among those at `limit` or better.
template <BookHost Host>
void sweep(Market& market, const Ladder& ladder, Ticks limit, Cause cause, auto chosen, Host& host) {
  walk(market, ladder, limit, [&](Handle handle) {
    if (chosen(market.orders()[handle].flags.tif())) put_out(market, handle, cause, host);
    return true;
  });
}

}  // namespace detail

// Ends a book's auction.
template <BookHost Host>
[[gnu::flatten]] void uncross(Market& market, Book& book, Host& host) {
  const Clearing clearing = find_clearing(market, book);
  host.uncrossed(book, clearing.price, clearing.volume);
  if (clearing.volume > 0) {
    book.last_trade = clearing.price;
    for (const Ladder& ladder : book.ladders) {
      u64 left = clearing.volume;
      walk(market, ladder, clearing.price, [&](Handle handle) {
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
  detail::sweep(market, book[Side::buy], book.auction.low, Cause::auction, fleeting, host);
  detail::sweep(market, book[Side::sell], book.auction.high, Cause::auction, fleeting, host);
  book.auction = {};
}

template <BookHost Host>
void expire_day_orders(Market& market, const Book& book, Host& host) {
  const auto for_the_day = [](TimeInForce tif) { return tif == TimeInForce::day; };
  for (const Ladder& ladder : book.ladders) {
    detail::sweep(market, ladder, any_price(ladder.side()), Cause::expired, for_the_day, host);
  }
}

}  // namespace sunbook
