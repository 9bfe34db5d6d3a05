#include <gtest/gtest.h>

#include <ranges>
#include "replica/commit_rules.hpp"
#include "venue/world.hpp"

namespace sunbook::test {
namespace {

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
  world.lose<SignedHeader>();
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(20));
  ASSERT_EQ(describe(trader.unfinal), "ack 1 100 5");

  trader.sleep();  // so that it cannot be a resend that brings the order back
  restart(world.primary);
  world.run_until("a new tenure", [&] { return world.primary.leading(); });
  world.run_for(millis(10));
  EXPECT_EQ(world.voter.node->state().replica().of(first_group).state().order_count(), 1U);
  world.network.blocks = {};
  trader.wake();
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

  world.lose<Frame, SignedHeader>();
  taker.submit(buy(1, 100, 5));
  world.run_for(millis(10));
  ASSERT_EQ(describe(maker.unfinal), "fill 1 100 5 maker");

  taker.sleep();
  restart(world.primary);
  world.network.blocks = {};
  world.run_until("a voided fill", [&] { return maker.voided == 1; });
  maker.submit(Message::cancel({1}));
  world.settle();
  taker.wake();
  world.settle();
  EXPECT_EQ(describe(maker.final), "opened; ack 1 100 5; out 1 100 5 cancel");
  EXPECT_EQ(describe(taker.final), "opened; ack 1 100 5");
  EXPECT_EQ(taker.voided, 1U);
}

TEST(Restart, OnlyTheSequencersOwnRestartBeginsATenure) {
  World world;
  Trader& trader = world.add_trader();
  const auto tenure_after = [&](Host& host) {
    restart(host);
    trader.submit(Message::cancel_all());
    world.settle();
    return world.voter.node->log().tip().of(first_group).term.tenure.value;
  };
  EXPECT_EQ(tenure_after(world.voter), 1U);
  EXPECT_EQ(tenure_after(world.primary), 2U);
  EXPECT_EQ(tenure_after(world.primary), 3U);
}

TEST(Restart, ASequencersClockInTheFutureNeverReachesTheFinalLog) {
  World world;
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5, TimeInForce::day));
  world.settle();
  world.primary.clock_error = seconds(u64{365} * 86'400);
  restart(world.primary);
  trader.submit(buy(2, 100, 5));
  world.run_for(seconds(2));
  world.primary.clock_error = {};
  restart(world.primary);
  world.settle();
  EXPECT_LE(world.voter.node->log().tip().time(), world.now());
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; ack 2 100 5");
}

TEST(Restart, AVoterReportsNoStateUntilItsLogIsConfirmed) {
  World world;
  world.primary.pause();
  world.run_for(millis(5));
  restart(world.voter);
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/books"}).status, 503U);
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/status"}).status, 200U);
  world.primary.resume();
  world.run_for(millis(200));
  EXPECT_EQ(world.http(world.voter, {.method = "GET", .target = "/v1/books"}).status, 200U);
}

TEST(Restart, ASequencerWithAnEmptyDiskCatchesUp) {
  World world;
  Trader& trader = world.add_trader();
  churn(world, trader);
  world.primary.cut_power();
  world.primary.disk.files.clear();
  world.primary.start();
  trader.submit(Message::cancel_all());
  world.settle();
  EXPECT_EQ(trader.final.rbegin()->second.qty, Lots{6000});
}

TEST(Restart, AVoterThatLostItsDiskFetchesTheLogBeforeItVotes) {
  World world;
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5));
  world.settle();
  const Tip before = world.voter.node->log().tip();
  world.voter.cut_power();
  world.voter.disk.files.clear();
  world.voter.start();
  trader.submit(Message::cancel({1}));
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; out 1 100 5 cancel");
  world.run_for(millis(10));
  EXPECT_EQ(world.stored_log(world.voter).at(before.height.value).decision.block.parent, before.decision);
}

TEST(Restart, ADamagedLogIsSetAsideAndFetchedAgain) {
  World world;
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(1500));  // until a later record says that the first was synced
  const std::vector<Commit> before = world.stored_log(world.voter);
  world.voter.kill();
  const std::string first = files_ending(world.voter, ".log").front();
  world.voter.disk.files.at(first)->current.at(SegmentIndex::first_offset + 50) ^= 1U;
  world.voter.start();
  EXPECT_TRUE(world.voter.disk.files.contains(first + ".aside"));

  trader.submit(Message::cancel({1}));
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; out 1 100 5 cancel");
  std::vector<Commit> after = world.stored_log(world.voter);
  after.resize(before.size());
  Tip tip = Tip::first(world.venue);
  for (auto [fetched, lost] : std::views::zip(after, before)) {
    EXPECT_TRUE(audit_commit(world.venue, tip, fetched).has_value());
    tip.advance(world.venue, fetched);
    // A commit that is fetched with its descendants is proved by theirs.
    fetched.decision.certificate = lost.decision.certificate;
  }
  EXPECT_EQ(encode(after), encode(before));
}

TEST(Restart, WhatIsFinalOutlivesAPowerCutBeforeTheLogIsSynced) {
  World world;
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5));
  world.settle();
  const Height final = world.voter.node->log().tip().height;
  for (Host& host : world.hosts) {
    host.kill();
    for (auto& [name, file] : host.disk.files) *file = {.current = file->synced, .synced = file->synced};
    ASSERT_LT(LogStore(host.disk, world.venue.id(), {}).end(), final);
    host.start();
  }
  trader.submit(Message::cancel({1}));
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; out 1 100 5 cancel");
}

TEST(Restart, SnapshotsBoundTheLogAndADamagedOneIsPassedOver) {
  World world([](Shape& shape) { shape.storage.keep_log_bytes = 1; });
  Trader& trader = world.add_trader();
  churn(world, trader);
  EXPECT_GT(world.stored_log(world.voter).front().decision.block.height, Height{1});
  const std::vector<std::string> snapshots = files_ending(world.primary, ".snapshot");
  ASSERT_EQ(snapshots.size(), 2U);

  world.primary.cut_power();
  world.primary.disk.files.at(snapshots.back())->current.back() ^= 1U;
  world.primary.start();
  EXPECT_TRUE(world.primary.disk.files.contains(snapshots.back() + ".aside"));
  trader.submit(Message::cancel_all());
  world.settle();
  EXPECT_EQ(trader.final.rbegin()->second.qty, Lots{6000});
}

TEST(Restart, RecordsThatAClientHasNotSeenOutliveSnapshots) {
  World world([](Shape& shape) { shape.storage.keep_log_bytes = 1; });
  Trader& away = world.add_trader();
  Trader& other = world.add_trader();
  away.submit(sell(1, 100, 5));
  world.settle();
  away.sleep();
  other.submit(buy(99'999, 100, 2));
  churn(world, other);
  restart(world.primary);
  away.wake();
  world.settle();
  EXPECT_EQ(describe(away.final), "opened; ack 1 100 5; fill 1 100 2 maker");
}

}  // namespace
}  // namespace sunbook::test
