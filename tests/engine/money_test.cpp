#include "example.hpp"

namespace sunbook::test {
namespace {

using Funds = Example::Funds;

// A lot is 10 coins, and costs 3 for each tick. Makers pay 0.1% and takers 0.25%.
constexpr BookSpec with_fees{.lot_size = {10}, .tick_value = 3, .maker_fee_ppm = 1000, .taker_fee_ppm = 2500};

TEST(Money, BuyReservesTheHigherFeeRoundedUpForEachLot) {
  Example venue(with_fees, 100'000);
  venue.answer(alice, buy(1, 500, 7));  // 1,500 and a fee of 3.75 make 1,504 a lot
  EXPECT_EQ(venue.funds(alice, cash), Funds(89'472, 10'528));

  Example dearer_for_makers({.maker_fee_ppm = 30'000, .taker_fee_ppm = 10'000}, 1000);
  dearer_for_makers.answer(alice, buy(1, 100, 2));
  EXPECT_EQ(dearer_for_makers.funds(alice, cash), Funds(794, 206));
}

TEST(Money, SellReservesOnlyItsBase) {
  Example venue(with_fees, 100'000);
  venue.answer(alice, sell(1, 500, 7));
  EXPECT_EQ(venue.funds(alice, coin), Funds(99'930, 70));
  EXPECT_EQ(venue.funds(alice, cash), Funds(100'000, 0));
}

TEST(Money, FillAtABetterPriceReleasesTheDifference) {
  Example venue(with_fees, 100'000);
  venue.answer(alice, sell(1, 450, 3));
  venue.answer(bob, buy(1, 500, 7));
  // The trade is worth 4,050. The fees are 4.05 and 10.125 before rounding. Four lots rest at 1,504 each.
  EXPECT_EQ(venue.funds(alice, cash), Funds(104'045, 0));
  EXPECT_EQ(venue.funds(alice, coin), Funds(99'970, 0));
  EXPECT_EQ(venue.funds(bob, cash), Funds(89'923, 6016));
  EXPECT_EQ(venue.funds(bob, coin), Funds(100'030, 0));
  EXPECT_EQ(venue.funds(house, cash), Funds(16, 0));
}

TEST(Money, ReserveCoversAFeeRoundedUpOnEveryFill) {
  Example venue({.taker_fee_ppm = 1}, 33);
  venue.send({1}, {sell(1, 10, 1), sell(2, 10, 1), sell(3, 10, 1)});
  EXPECT_EQ(venue.answer(bob, buy(1, 10, 3)), Reason::ok);
  EXPECT_EQ(venue.funds(bob, cash), Funds(0, 0));
  EXPECT_EQ(venue.funds(house, cash), Funds(3, 0));
}

TEST(Money, WholeFeeIsNotRounded) {
  Example venue({.taker_fee_ppm = 2500}, 1000);
  venue.answer(alice, buy(1, 400, 1));
  venue.answer(bob, sell(1, 400, 1));
  EXPECT_EQ(venue.funds(house, cash), Funds(1, 0));
  EXPECT_EQ(venue.funds(bob, cash), Funds(1399, 0));
}

TEST(Money, BothSidesOfAnAuctionPayTheMakerFee) {
  Example venue(with_fees, 100'000);
  venue.start_auction(500);
  venue.answer(alice, sell(1, 490, 5));
  venue.answer(bob, buy(1, 510, 5));
  venue.log(Uncross{book});
  // At the reference price the trade is worth 7,500, and each fee is 7.5 before rounding.
  EXPECT_EQ(venue.funds(alice, cash), Funds(107'492, 0));
  EXPECT_EQ(venue.funds(bob, cash), Funds(92'492, 0));
  EXPECT_EQ(venue.funds(house, cash), Funds(16, 0));
}

TEST(Money, ReduceAndCancelReleaseAtOnce) {
  Example venue(with_fees, 100'000);
  venue.send({1}, {buy(1, 500, 7), Message::reduce({1}, {5})});
  EXPECT_EQ(venue.funds(alice, cash), Funds(96'992, 3008));
  venue.answer(alice, Message::cancel({1}));
  EXPECT_EQ(venue.funds(alice, cash), Funds(100'000, 0));
}

TEST(Money, LastUnitCanBeReserved) {
  Example venue(with_fees, 3007);
  EXPECT_EQ(venue.answer(alice, buy(1, 500, 2)), Reason::insufficient_funds);
  venue.must(Credit{alice, cash, {1}});
  EXPECT_EQ(venue.answer(alice, buy(1, 500, 2)), Reason::ok);
  EXPECT_EQ(venue.answer(alice, sell(2, 600, 301)), Reason::insufficient_funds);
  EXPECT_EQ(venue.answer(alice, sell(2, 600, 300)), Reason::ok);
}

TEST(Money, ReplaceMayUseWhatTheOldOrderHolds) {
  Example venue({}, 1000);
  venue.answer(alice, buy(1, 90, 10));
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {101}, {10})), Reason::insufficient_funds);
  EXPECT_EQ(venue.funds(alice, cash), Funds(100, 900));
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {100}, {10})), Reason::ok);
  EXPECT_EQ(venue.funds(alice, cash), Funds(0, 1000));
}

TEST(Money, DebitCannotTakeWhatIsReserved) {
  Example venue({}, 1000);
  venue.answer(alice, buy(1, 90, 10));
  EXPECT_EQ(venue.act(admin, Debit{alice, cash, {101}}).reason, Reason::insufficient_funds);
  venue.must(Debit{alice, cash, {100}});
  EXPECT_EQ(venue.funds(alice, cash), Funds(0, 900));
}

TEST(Money, SupplyStopsAtTheLargestAmount) {
  Example venue({}, 0);
  venue.must(Credit{alice, cash, {~u128{0} - 1}});
  EXPECT_EQ(venue.act(admin, Credit{bob, cash, {2}}).reason, Reason::supply_overflow);
  venue.must(Credit{bob, cash, {1}});
}

TEST(Money, LargestTradeDoesNotOverflow) {
  constexpr u32 top = ~u32{0};
  constexpr u128 value = (u128{top} * top) << 62U;
  constexpr u128 goods = u128{top} << 95U;
  Example venue({.lot_size = max_lot_size,
                 .tick_value = max_tick_value,
                 .maker_fee_ppm = million / 4,
                 .taker_fee_ppm = million},
                0);
  venue.must(Credit{alice, coin, {goods}});
  venue.must(Credit{bob, cash, {2 * value}});
  venue.answer(alice, sell(1, top, top));
  venue.answer(bob, buy(1, top, top));
  EXPECT_EQ(venue.funds(alice, cash), Funds(value / 4 * 3, 0));
  EXPECT_EQ(venue.funds(bob, cash), Funds(0, 0));
  EXPECT_EQ(venue.funds(bob, coin), Funds(goods, 0));
  EXPECT_EQ(venue.funds(house, cash), Funds(value / 4 * 5, 0));
}

// Somewhere along here a value times a fee stops fitting in 64 bits.
TEST(Money, FeesAreExactAtEverySize) {
  for (u32 bits = 30; bits <= 62; ++bits) {
    const u64 value = (u64{1} << bits) - 1;
    Example venue({.tick_value = value, .taker_fee_ppm = million - 1}, u128{1} << 64U);
    venue.answer(alice, sell(1, 1, 1));
    venue.answer(bob, buy(1, 1, 1));
    EXPECT_EQ(venue.funds(house, cash), Funds(value - value / million, 0)) << bits << " bits";
  }
}

}  // namespace
}  // namespace sunbook::test
