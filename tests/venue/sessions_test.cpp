// What clients see of a running venue.
#include <gtest/gtest.h>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

TEST(Sessions, NothingIsFinalWithoutTheVoterAndTheGateCloses) {
  World world;
  Trader& trader = world.add_trader();
  world.voter.pause();
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(600));
  trader.submit(buy(2, 100, 5));
  world.run_for(seconds(5));
  EXPECT_EQ(describe(trader.unfinal), "ack 1 100 5");
  EXPECT_EQ(describe(trader.final), "opened");
  EXPECT_EQ(world.counters().gate_halts, 1U);
  EXPECT_GT(world.counters().busy, 0U);

  world.voter.resume();
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; ack 2 100 5");
}

TEST(Sessions, AFinalMarkCoversNoLaterBlock) {
  World world;
  Trader& trader = world.add_trader();
  world.voter.pause();
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(10));
  world.lose<Frame, SignedHeader>();
  trader.submit(buy(2, 100, 5));
  world.run_for(millis(10));
  world.voter.resume();
  world.run_for(millis(50));
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5");
  EXPECT_EQ(describe(trader.unfinal), "ack 2 100 5");
}

TEST(Sessions, TheGateClosesBeforeUnfinalBlocksOutgrowTheirBuffer) {
  World world([](Shape& shape) { shape.timing.gate = seconds(60); });
  Trader& trader = world.add_trader();
  Trader& other = world.add_trader();
  world.voter.pause();
  for (int i = 0; i < 9000; ++i) {
    (i % 2 == 0 ? trader : other).submit(Message::cancel({1}));
    world.run_for(millis(1));
  }
  EXPECT_EQ(world.counters().gate_halts, 1U);
  world.voter.resume();
  world.settle();
  EXPECT_EQ(trader.final.size() + other.final.size(), 9002U);
}

TEST(Sessions, SilenceCancelsOrdersAndHeartbeatsKeepThem) {
  World world;
  Trader& awake = world.add_trader(1000);
  Trader& silent = world.add_trader(1000);
  Trader& exempt = world.add_trader(0);
  for (Trader& trader : world.traders) trader.submit(buy(1, 100, 5));
  world.settle();
  silent.sleep();
  exempt.sleep();
  world.run_for(millis(950));
  EXPECT_EQ(world.counters().disconnects, 0U);
  world.run_for(seconds(3));
  EXPECT_EQ(world.counters().disconnects, 1U);
  silent.wake();
  exempt.wake();
  world.settle();
  EXPECT_EQ(describe(awake.final), "opened; ack 1 100 5");
  EXPECT_EQ(describe(exempt.final), "opened; ack 1 100 5");
  EXPECT_EQ(describe(silent.final), "opened; ack 1 100 5; out 1 100 5 disconnect");
}

TEST(Sessions, TheVenuesOwnSilenceCancelsNothing) {
  World world;
  Trader& trader = world.add_trader(1000);
  trader.submit(buy(1, 100, 5));
  for (const int outage : {0, 1, 2}) {
    world.settle();
    trader.sleep();
    if (outage == 0) world.voter.pause();
    if (outage == 1) world.primary.pause();
    if (outage == 2) world.primary.cut_power();
    world.run_for(seconds(5));
    world.primary.start();
    world.primary.resume();
    world.voter.resume();
    world.run_for(millis(100));
    trader.wake();
  }
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5");
}

TEST(Sessions, AHaltEndsInAnAuctionEvenAcrossARestart) {
  World world;
  Trader& buyer = world.add_trader();
  Trader& seller = world.add_trader();
  world.transact(admin, HaltBook{World::book});
  buyer.submit(buy(1, 110, 5));
  world.settle();
  world.transact(admin, ResumeBook{.book = World::book, .collect_ms = 1000, .reference = {103}});
  buyer.submit(buy(2, 110, 5));
  seller.submit(sell(1, 100, 5));
  world.run_for(millis(500));
  world.primary.cut_power();
  world.primary.start();
  world.run_for(millis(450));
  EXPECT_EQ(describe(seller.final), "opened; ack 1 100 5");
  world.run_for(millis(100));
  world.settle();
  EXPECT_EQ(describe(buyer.final), "opened; reject 1 BOOK_HALTED; ack 2 110 5; fill 2 103 5 auction");
}

TEST(Sessions, DayOrdersExpireAtMidnight) {
  const Time midnight = start_of(date_of(start_time) + 1);
  World world([&](Shape& shape) { shape.start = {midnight.value - seconds(2).value}; });
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5, TimeInForce::day));
  trader.submit(buy(2, 100, 5));
  world.settle();
  world.run_for(midnight - world.now() - millis(10));
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; ack 2 100 5");
  world.run_for(millis(20));
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; ack 2 100 5; out 1 100 5 expired");
}

TEST(Sessions, AnIdleVenueClosesTenBlocksASecond) {
  World world;
  const BlockHeight before = world.voter.node->log().tip().of(first_group).block;
  world.run_for(millis(2050));
  EXPECT_EQ(world.voter.node->log().tip().of(first_group).block - before, 20U);
}

TEST(Sessions, ALongAnswerArrivesWholeOverALossyNetwork) {
  World world;
  Trader& trader = world.add_trader();
  for (u32 id = 0; id < 20'000; ++id) trader.submit(buy(id, 1 + id % 90, 1));
  world.settle();
  world.network.weather.loss_percent = 10;
  trader.submit(Message::cancel_all());
  world.settle();
  EXPECT_EQ(trader.final.size(), 40'002U);
  EXPECT_EQ(trader.final.rbegin()->second.qty, Lots{20'000});
}

TEST(Sessions, AFullHistoryCostsOnlyTheClientThatIsAwayAndTellsIt) {
  World world([](Shape& shape) { shape.limits.history_records = 1024; });
  Trader& away = world.add_trader();
  Trader& present = world.add_trader();
  away.submit(sell(1, 100, 1'000'000));
  world.settle();
  away.sleep();
  for (u32 i = 0; i < 10'000; ++i) {
    present.submit(buy(1, 100, 1));
    if (i % 20 == 0) world.run_for(micros(500));
  }
  world.settle();
  away.wake();
  world.settle();
  EXPECT_EQ(present.final.size(), 10'001U);
  EXPECT_GT(away.lost, 0U);
  EXPECT_EQ(away.final.size() + away.lost, 10'002U);
}

TEST(Sessions, ALaterClientTakesOverTheSessionAndItsOrders) {
  World world;
  Trader& first = world.add_trader();
  first.submit(buy(1, 100, 5));
  world.run_until("an answer", [&] { return !first.unfinal.empty(); });
  first.sleep();
  SessionSetup setup = first.setup;
  setup.first_record.reset();
  Trader& second = world.attach(setup);
  second.submit(Message::cancel({1}));
  world.settle();
  EXPECT_EQ(describe(second.final), "out 1 100 5 cancel");

  first.wake();
  world.run_for(seconds(1));
  EXPECT_EQ(first.session.ended(), "another client is using the session");
}

TEST(Sessions, AClientWithASlowerClockStillTakesOver) {
  World world;
  const SessionSetup setup = world.open_session(world.add_account());
  const Message poll = Message::poll({1}, {});
  world.inject(
      make_request({.session = setup.id, .number = {never.value / 2}}, {&poll, 1}, first_keys(setup).request),
      {});
  EXPECT_EQ(describe(world.attach(setup).final), "opened");
}

TEST(Sessions, ClosingEndsTheSessionAfterItsLastRecords) {
  World world;
  const AccountId account = world.add_account();
  Trader& trader = world.attach(world.open_session(account));
  trader.submit(buy(1, 100, 5));
  world.settle();
  trader.sleep();
  world.transact(account, CloseSession{});
  world.run_for(millis(10));  // so that it misses the final mark too
  trader.wake();
  world.run_for(seconds(1));
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; out 1 100 5 closed; closed");
  EXPECT_FALSE(trader.session.submit(buy(2, 100, 5)));
}

}  // namespace
}  // namespace sunbook::test
