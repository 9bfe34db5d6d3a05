#include "market/catalog.hpp"

#include <gtest/gtest.h>

#include "core/random.hpp"

namespace sunbook::test {
namespace {

AssetRow asset(u16 id, std::string_view symbol, u8 decimals = 0) {
  return {.id = {id}, .symbol = *Symbol::from(symbol), .decimals = decimals};
}

Catalog one_book(u8 base_decimals, u8 quote_decimals, u64 lot_size, u64 tick_value) {
  return Catalog(
      {.assets = {asset(1, "B", base_decimals), asset(2, "Q", quote_decimals)},
       .books = {{.id = {1},
                  .spec = {.base = {1}, .quote = {2}, .lot_size = {lot_size}, .tick_value = tick_value}}}});
}

TEST(Catalog, ShowsStepsAsDecimals) {
  const Instrument book = one_book(8, 6, 10'000, 10).instruments().front();
  EXPECT_EQ(book.price({600'001}), "60000.1");
  EXPECT_EQ(book.quantity(5), "0.00050000");
  EXPECT_EQ(book.value(u128{600'001} * 5), "30.000050");
  EXPECT_EQ(book.mean_price(10, 3), "0.3333333");
  EXPECT_FALSE(book.ticks_of(*parse_decimal("60000.15")));
}

TEST(Catalog, WhatItShowsItReadsBack) {
  Random random(1);
  for (int i = 0; i < 2000; ++i) {
    u64 lot_size = 1;
    for (u64 left = random.below(12); left > 0; --left) lot_size *= random.percent(50) ? 2U : 5U;
    const Instrument book = one_book(static_cast<u8>(random.below(19)), static_cast<u8>(random.below(19)),
                                     lot_size, random.between(1, 1000))
                                .instruments()
                                .front();
    const u32 steps = std::max(static_cast<u32>(random.next() >> random.between(32, 63)), 1U);
    EXPECT_EQ(book.ticks_of(parse_decimal(book.price({steps})).value()), Ticks{steps}) << book.price({steps});
    EXPECT_EQ(book.lots_of(parse_decimal(book.quantity(steps)).value()), Lots{steps});
  }
}

TEST(Catalog, ABookWhoseTickIsNoDecimalIsNotOffered) { EXPECT_EQ(one_book(0, 0, 3, 1).find("BQ"), nullptr); }

TEST(Catalog, TwoBooksNeverShareASymbol) {
  const Catalog catalog({.assets = {asset(1, "AB"), asset(2, "C"), asset(3, "A"), asset(4, "BC")},
                         .books = {{.id = {1}, .spec = {.base = {1}, .quote = {2}}},
                                   {.id = {2}, .spec = {.base = {3}, .quote = {4}}}}});
  EXPECT_EQ(catalog.find("abc")->pair, "AB/C");
  EXPECT_EQ(catalog.find("A/BC")->symbol, "ABC_2");
}

}  // namespace
}  // namespace sunbook::test
