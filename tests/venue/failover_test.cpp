// Venues with several voters, a standby or an observer.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

void four_voters_and_a_standby(Shape& shape) {
  shape.voters = 4;
  shape.standbys = 1;
}

TEST(Observers, FollowTheLogAndSignNothing) {
  World world([](Shape& shape) {
    shape.voters = 4;
    shape.observers = 1;
  });
  Host& observer = world.hosts.back();
  observer.on_send = [&](const Packet& packet) {
    EXPECT_FALSE((world.carries<ConsensusMessage, SignedReport, Decision>(packet)));
    return true;
  };
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(1500));
  EXPECT_EQ(world.get(observer, "/v1/books/1").at("bids").dump(), R"([{"lots":5,"price":100}])");
  const nlohmann::json status = world.get(observer, "/v1/status");
  EXPECT_EQ(status.value("role", ""), "observer");
  EXPECT_GT(status.value("certified_height", 0), 0);
  EXPECT_EQ(status.value("state_root", "none"), world.get(world.voter, "/v1/status").value("state_root", ""));

  observer.kill();
  trader.submit(Message::cancel({1}));
  world.settle();
  observer.start();
  world.run_for(millis(500));
  EXPECT_EQ(world.get(observer, "/v1/books/1").at("bids").dump(), "[]");
}

TEST(Repairs, CostTheSequencerABoundedShareOfItsTime) {
  World world(four_voters_and_a_standby);
  world.run_for(seconds(20));
  u64 sent = 0;
  world.primary.on_send = [&](const Packet&) { return ++sent == 0; };
  const Repair all{.from = {.tenure = {1}, .block = {1}}, .until = {.tenure = {2}}};
  for (int i = 0; i < 1000; ++i) world.primary.node->trade().sequencer()->repair({1}, all, world.now());
  EXPECT_GT(sent, 150U);
  EXPECT_LT(sent, 1000U);
}

TEST(Failover, AVenueWithoutAQuorumSaysThatItIsHalted) {
  World world(four_voters_and_a_standby);
  EXPECT_EQ(world.get(world.primary, "/v1/status").at("stalled_ms"), 0);
  world.hosts[1].kill();
  world.hosts[2].kill();
  world.run_for(seconds(2));
  const nlohmann::json status = world.get(world.primary, "/v1/status");
  EXPECT_GE(status.at("stalled_ms"), 2000);
  EXPECT_EQ(status.at("gate_closed"), true);
}

TEST(Failover, ADeposedSequencerReturnsAsStandbyAndCanLeadAgain) {
  World world(four_voters_and_a_standby);
  Host& standby = world.hosts.back();
  Trader& trader = world.add_trader();
  // Its clients still reach it, so its engine runs an order that the log never gets.
  const Address cut_off = world.primary.config.listen.peer;
  world.network.blocks = [&](const Packet& packet) { return packet.from == cut_off || packet.to == cut_off; };
  trader.submit(buy(1, 100, 5));
  world.run_for(millis(10));
  ASSERT_EQ(describe(trader.unfinal), "ack 1 100 5");
  trader.sleep();
  world.run_until("the standby takes over", [&] { return standby.leading(); });

  world.network.blocks = {};
  world.run_for(seconds(1));
  const nlohmann::json status = world.get(world.primary, "/v1/status");
  EXPECT_EQ(status.value("role", ""), "standby");
  EXPECT_EQ(status.value("sequencer", ""), "standby-0");
  EXPECT_TRUE(status.value("ready", false));
  EXPECT_EQ(world.primary.node->trade().sequencer()->state().order_count(), 0U);

  standby.kill();
  trader.wake();
  world.settle();
  EXPECT_TRUE(world.primary.leading());
  EXPECT_EQ(world.voter.node->log().tip().of(first_group).term.tenure, Tenure{3});
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5");
  EXPECT_EQ(trader.voided, 1U);
}

class LargeFailover : public testing::Test {
 protected:
  LargeFailover() {
    world.lose<ConsensusMessage, Fragment>();
    world.run_for(millis(200));
  }

  // Leaves more unfinal blocks than a commit can hold, and an order behind them, and kills the sequencer.
  void fill_and_fail_over() {
    const std::vector messages(max_messages, Message::heartbeat({}));
    const u64 packets = (max_range_size + max_block_size) / (entry_header_size + request_size(max_messages));
    for (u64 number = 1; number <= packets; ++number) {
      world.inject(
          make_request({.session = filler.id, .number = {number}}, messages, first_keys(filler).request),
          Address::loopback(500));
      if (number % 200 == 0) world.run_for(millis(1));
    }
    trader.submit(buy(1, 100, 5));
    world.run_for(millis(10));
    ASSERT_EQ(describe(trader.unfinal), "ack 1 100 5");
    world.primary.kill();
    world.run_for(millis(200));

    world.network.blocks = {};
    world.settle();
    EXPECT_TRUE(world.hosts.back().leading());
    EXPECT_EQ(
        world.voter.node->state().replica().of(first_group).state().session(filler.id).next_packet.value,
        packets + 1);
    EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5");
    EXPECT_EQ(trader.voided, 0U);
  }

  World world{[](Shape& shape) {
    four_voters_and_a_standby(shape);
    shape.timing.gate = seconds(60);
  }};
  SessionSetup filler = world.open_session(world.add_account());
  Trader& trader = world.add_trader();
};

TEST_F(LargeFailover, SavesSignedBlocks) { fill_and_fail_over(); }

TEST_F(LargeFailover, SavesInSeveralCommitsWhatOnlyReportsVouchFor) {
  world.primary.node->shared().membership.keys.signing = key_of({99});
  fill_and_fail_over();
  EXPECT_TRUE(std::ranges::any_of(world.stored_log(world.voter), [](const Commit& commit) {
    return !commit.decision.block.reports.empty() && commit.decision.block.failovers.empty();
  }));
}

// With 22 voters a failover's reports need fragments, and with 34 every certificate does.
class ManyVoters : public testing::TestWithParam<u32> {};

TEST_P(ManyVoters, TradeAndFailOverWithABareQuorum) {
  World world([](Shape& shape) {
    shape.voters = GetParam();
    shape.standbys = 1;
    shape.limits.orders = 16;
  });
  u64 fragments = 0;
  world.hosts.back().on_receive = [&](const Packet& packet) {
    fragments += world.carries<Fragment>(packet) ? 1U : 0U;
  };
  Trader& trader = world.add_trader();
  trader.submit(buy(1, 100, 5));
  world.settle();
  const size_t faults = Tip{}.roster(world.venue).faults();
  for (size_t i = 0; i < faults; ++i) world.hosts[2 + 3 * i].kill();
  world.primary.kill();
  trader.submit(Message::cancel({1}));
  world.settle();
  EXPECT_EQ(describe(trader.final), "opened; ack 1 100 5; out 1 100 5 cancel");
  EXPECT_GT(fragments, 0U);
}

INSTANTIATE_TEST_SUITE_P(Venue, ManyVoters, testing::Values(22, 34), testing::PrintToStringParamName());

}  // namespace
}  // namespace sunbook::test
