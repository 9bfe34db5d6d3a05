#include <gtest/gtest.h>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

void restart(World& world, Host& host) {
  world.crash(host);
  world.start(host);
}

// Enough, over enough seconds, for several snapshots.
void churn(World& world, Trader& trader) {
  for (u32 round = 0; round < 4; ++round) {
    for (u32 i = 0; i < 1500; ++i) trader.submit(buy(round * 1500 + i, 1 + i % 50, 1));
    world.run_for(seconds(1));
  }
  world.settle();
}

std::vector<std::string> files_ending(const Host& host, std::string_view end) {
  std::vector<std::string> names = host.disk.list();
  std::erase_if(names, [&](const std::string& name) { return !name.ends_with(end); });
  return names;
}

TEST(Restart, AnAnswerWhoseFrameReachedTheVoterStands) {
  World world;
  Trader& trader = world.add_trader();
  // Frames get through, but no block's header does.
  world.blocked = [&](const World::Sent& sent) {
    return sent.to == world.voter.peer.address &&
           sent.bytes[sizeof(PeerHeader)] == PeerMessage(SignedHeader{}).index();
  };
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(20));
  ASSERT_EQ(describe(trader.unfinal), "ack 1 100 5");

  trader.asleep = true;  // so that it cannot be a resend that brings the order back
  restart(world, world.sequencer);
  world.run_for(millis(50));
  EXPECT_EQ(world.voter.node->state().replica().engine().state().market.orders().size(), 1U);
  world.blocked = {};
  trader.asleep = false;
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5");
  EXPECT_EQ(trader.voided, 0U);
}

TEST(Restart, AVoidedFillIsTakenBackAndTheOrderSentAgain) {
  World world;
  Trader& maker = world.add_trader();
  Trader& taker = world.add_trader();
  maker.submit(sell(1, 100, 5));
  world.settle();

  world.voter.paused = true;
  taker.submit(buy(1, 100, 5));
  world.run_for(millis(10));
  ASSERT_EQ(describe(maker.unfinal), "fill 1 100 5 maker");

  taker.asleep = true;
  restart(world, world.sequencer);
  world.voter.paused = false;
  world.run_until([&] { return maker.voided == 1; });
  maker.submit(Message::cancel({1}));
  world.settle();
  taker.asleep = false;
  world.settle();
  EXPECT_EQ(describe(maker.final), "opened; ack 1 100 5; out 1 100 5 cancel");
  EXPECT_EQ(describe(taker.final), "opened; ack 1 100 5");
  EXPECT_EQ(taker.voided, 1U);
}

TEST(Restart, OnlyTheSequencersOwnRestartBeginsATenure) {
  World world;
  Trader& trader = world.add_trader();
  const auto tenure_after = [&](Host& host) {
    restart(world, host);
    trader.submit(Message::cancel_all());
    world.settle();
    return world.voter.node->log().tip().term.tenure.value;
  };
  EXPECT_EQ(tenure_after(world.voter), 1U);
  EXPECT_EQ(tenure_after(world.sequencer), 2U);
  EXPECT_EQ(tenure_after(world.sequencer), 3U);
}

TEST(Restart, ASequencersClockInTheFutureNeverReachesTheFinalLog) {
  World world;
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5, TimeInForce::day));
  world.settle();
  world.sequencer.clock_error = seconds(u64{365} * 86'400);
  restart(world, world.sequencer);
  trader.submit(buy(2, 100, 5));
  world.run_for(seconds(2));
  world.sequencer.clock_error = {};
  restart(world, world.sequencer);
  world.settle();
  EXPECT_LE(world.voter.node->log().tip().time, world.now);
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; ack 2 100 5");
}

TEST(Restart, AVoterReportsNoStateUntilItsLogIsConfirmed) {
  World world;
  world.sequencer.paused = true;
  world.run_for(millis(5));
  restart(world, world.voter);
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/books"}).status, 503U);
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/status"}).status, 200U);
  world.sequencer.paused = false;
  world.run_for(millis(50));
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/books"}).status, 200U);
}

TEST(Restart, ASequencerWithAnEmptyDiskCatchesUp) {
  World world;
  Trader& trader = world.add_trader();
  churn(world, trader);
  world.crash(world.sequencer);
  world.sequencer.disk.files.clear();
  world.start(world.sequencer);
  trader.submit(Message::cancel_all());
  world.settle();
  EXPECT_EQ(trader.final.rbegin()->second.qty, Lots{6000});
}

TEST(Restart, AVoterThatLostItsLogStopsBeforeItVotes) {
  World world;
  world.add_trader();
  world.crash(world.voter);
  world.voter.disk.files.clear();
  world.start(world.voter);
  world.run_for(millis(100));
  EXPECT_TRUE(world.voter.failure.contains("this log ends at height 0")) << world.voter.failure;
  EXPECT_TRUE(world.voter.disk.files.empty());
}

TEST(Restart, SnapshotsBoundTheLogAndADamagedOneIsPassedOver) {
  World world(1, [](NodeConfig& config) { config.storage.keep_log_bytes = 1; });
  Trader& trader = world.add_trader();
  churn(world, trader);
  EXPECT_GT(world.stored_log(world.voter).front().decision.block.height, Height{1});
  const std::vector<std::string> snapshots = files_ending(world.sequencer, ".snapshot");
  ASSERT_EQ(snapshots.size(), 2U);

  world.crash(world.sequencer);
  world.sequencer.disk.files.at(snapshots.back())->current.back() ^= 1U;
  world.start(world.sequencer);
  trader.submit(Message::cancel_all());
  world.settle();
  EXPECT_EQ(trader.final.rbegin()->second.qty, Lots{6000});
}

TEST(Restart, RecordsThatAClientHasNotSeenOutliveSnapshots) {
  World world(1, [](NodeConfig& config) { config.storage.keep_log_bytes = 1; });
  Trader& away = world.add_trader();
  Trader& other = world.add_trader();
  away.submit(sell(1, 100, 5));
  world.settle();
  away.asleep = true;
  other.submit(buy(99'999, 100, 2));
  churn(world, other);
  restart(world, world.sequencer);
  away.asleep = false;
  world.settle();
  EXPECT_EQ(describe(away.final), "opened; ack 1 100 5; fill 1 100 2 maker");
}

}  // namespace
}  // namespace sunbook::test
