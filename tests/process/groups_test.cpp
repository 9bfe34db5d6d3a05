#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

constexpr GroupId second_group{1};

class TwoGroups : public Cluster {
 protected:
  Json admin(Command arguments) {
    arguments.insert(arguments.begin(), "admin");
    arguments.append_range(Command{"--dir", dir, "--json"});
    return Json::parse(succeed(arguments));
  }

  [[nodiscard]] std::vector<NodeId> sequencing_nodes(GroupId of) const {
    return nodes_where([&](const NodeIdentity& node) { return can_sequence(node.role) && node.group == of; });
  }
};

TEST_F(TwoGroups, EachHasItsOwnBookAndItsOwnFailover) {
  start(busy_storage, {.groups = 2});
  for (const GroupId each : {second_group, first_group}) {
    group = each;
    trade(2000);
    const NodeId first = sequencer();
    trade(3000, [&] { kill_nodes({first}); });
    EXPECT_NE(status(voters().front()).at("groups").at(each.value).at("sequencer"),
              config(first).identity.name.view());
    restart(first);
    await_ready();
  }

  const std::vector<NodeId> victims = sequencing_nodes(first_group);
  kill_nodes(victims);
  group = second_group;
  trade(2000);
  await("the stall is reported",
        [&] { return status(voters().front()).at("groups").at(0).at("stalled_ms") > 0; });
  for (const NodeId node : victims) restart(node);
  group = first_group;
  trade(2000);

  for (const GroupId each : {first_group, second_group}) {
    group = each;
    expect_the_events_of_match();
  }
  const Json agreed = await_one_root();
  const Json replayed = Json::parse(succeed({"replay", "--config", config(voters().front()).file, "--height",
                                             agreed.at("root_height").dump(), "--json"}));
  EXPECT_EQ(replayed.at("state_root"), agreed.at("state_root"));
}

TEST_F(TwoGroups, AreSealedTogetherAndKeepTheirOrders) {
  start(busy_storage, {.epoch_seconds = shortest_epoch_seconds, .groups = 2});
  const std::string order = file("order.csv", "op,account,id,side,price,qty\nnew,a,1,buy,100,5\n");
  succeed({"send", order, "--dir", dir, "--group", "1"});
  const u64 epoch = figure(voters().front(), "epoch");
  for (const NodeId node : nodes()) await("a handoff", [&] { return figure(node, "epoch") > epoch; });
  EXPECT_EQ(admin({"handoffs"}).at("handoffs").back().at("seals").size(), 2U);

  const std::string cancel = file("cancel.csv", "op,account,id\ncancel,a,1\n");
  EXPECT_TRUE(succeed({"send", cancel, "--dir", dir}).contains("UNKNOWN_ORDER"));
  EXPECT_TRUE(succeed({"send", cancel, "--dir", dir, "--group", "1"}).contains("out,a,1,"));
  await_one_root();
}

TEST_F(TwoGroups, TheAdminNamesTheGroupAndFreezesInAll) {
  start(busy_storage, {.groups = 2, .voters = 1, .standbys = 0});
  fail(2, "--group is needed", {"admin", "credit", "alice", "BTC", "1", "--dir", dir});
  fail(2, "there is no group 2", {"admin", "books", "--group", "2", "--dir", dir});
  admin({"credit", "alice", "BTC", "1", "--group", "1"});
  admin({"freeze", "alice"});
  for (const char* each : {"0", "1"}) {
    const Json account = admin({"account", "alice", "--group", each});
    EXPECT_EQ(account.at("frozen"), true);
    EXPECT_EQ(account.at("balances").at(0).at("available"), each == std::string("1") ? "100000000" : "0");
  }

  kill_nodes(sequencing_nodes(first_group));
  fail(1, "group 0: ", {"admin", "unfreeze", "alice", "--timeout", "2", "--dir", dir});
  EXPECT_EQ(admin({"account", "alice", "--group", "1"}).at("frozen"), false);
}

}  // namespace
}  // namespace sunbook::test
