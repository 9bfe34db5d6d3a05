#include <gtest/gtest.h>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

class WithDataNodes : public testing::Test {
 protected:
  WithDataNodes() { world.run_for(seconds(1)); }

  // How long an order takes to become final.
  Duration trade() {
    const Time start = world.now();
    trader.submit(buy(++orders, 100, 1));
    world.run_until("the order is not final", [&] { return trader.session.settled(); });
    return world.now() - start;
  }
  Host& data_node(u32 turn) { return world.hosts[2 + (trader.setup.id.value + turn) % 2]; }

  World world{[](Shape& shape) { shape.data_nodes = 2; }};
  Trader& trader = world.add_trader();
  u32 orders = 0;
};

TEST_F(WithDataNodes, AnOrderIsFinalThoughNoFrameHoldsIt) {
  world.lose<Frame, Repair, Piece>();
  const u64 before = world.counters().references;
  EXPECT_LT(trade(), millis(3));
  EXPECT_GT(world.counters().references, before);
  EXPECT_EQ(world.counters().fallbacks, 0U);
}

TEST_F(WithDataNodes, AClientThatSendsNoCopiesCostsOneShortWait) {
  trader.tamper = [&](Packet& packet) {
    if (!world.primary.takes_orders_at(packet.to)) packet.bytes.clear();
  };
  const Duration first = trade();
  EXPECT_LT(first, millis(5));
  EXPECT_EQ(world.counters().fallbacks, 1U);
  const u64 before = world.counters().references;
  for (int i = 0; i < 20; ++i) EXPECT_LT(trade(), first);
  EXPECT_EQ(world.counters().references, before);
}

TEST_F(WithDataNodes, AClientLeavesADeadDataNodeForTheNext) {
  data_node(0).kill();
  trade();
  world.run_for(millis(300));
  const u64 before = world.counters().references;
  trade();
  EXPECT_GT(world.counters().references, before);
  EXPECT_EQ(world.counters().fallbacks, 1U);
}

TEST_F(WithDataNodes, TheCrewTurnsAwayAFloodOfCopies) {
  const Bytes entries(max_slice);
  struct Nowhere final : PeerSender {
    void send(NodeId /*to*/, const PeerMessage& /*message*/) override {}
    void flush() override {}
  } nowhere;
  Drops drops;
  const Membership& membership = world.voter.node->shared().membership;
  const PeerContext context{
      .membership = membership, .venue = membership.venue, .sender = nowhere, .drops = drops};
  Gatekeeper gatekeeper(context);
  for (int i = 0; i < 25'000; ++i) gatekeeper.admit(data_node(0).id(), Copies{entries}, world.now());
  EXPECT_GT(drops.of(Drop::flood), 0U);
  EXPECT_LT(drops.of(Drop::flood), 10'000U);
  EXPECT_TRUE(gatekeeper.admit(data_node(1).id(), Copies{entries}, world.now()));
}

TEST_F(WithDataNodes, PassOnOnlyWhatAnOpenSessionHasTagged) {
  Host& host = data_node(0);
  const DataNode::Counters before = host.node->trade().data_node()->counters();
  const Message message = buy(1, 100, 1);
  const TagKey key =
      Route(trader.setup.secret, {}, trader.setup.endpoints).data_node(trader.setup.id.value)->key;
  const RequestHeader header{.session = trader.setup.id, .number = {9}};
  for (const Bytes& bytes :
       {Bytes(48, 1), make_request(header, {&message, 1}, TagKey{}),
        make_request({.session = {9}}, {&message, 1}, key), make_request(header, {&message, 1}, key)}) {
    const Datagram datagram{.bytes = bytes};
    host.node->trade().receive({&datagram, 1}, world.now());
  }
  EXPECT_EQ(host.node->trade().data_node()->counters().dropped, before.dropped + 3);
  EXPECT_EQ(host.node->trade().data_node()->counters().passed, before.passed + 1);
}

}  // namespace
}  // namespace sunbook::test
