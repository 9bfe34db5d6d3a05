#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

using DataNodes = Cluster;

TEST_F(DataNodes, CarryTheBytesAndAreNotMissedWhenTheyDie) {
  start(busy_storage, {.data_nodes = 2});
  const std::vector<NodeId> data_nodes =
      nodes_where([](const NodeIdentity& node) { return node.role == Role::data; });
  const auto count = [&](NodeId node, const char* name) { return metric(config(node).http, name); };
  // Until a session has lasted long enough to be referred to.
  await("a thin frame is restored", [&] {
    trade(3000);
    return count(sequencer(), "sunbook_references_total") > 0 &&
           count(voters().front(), "sunbook_data_restored_total") > 0 &&
           count(voters().front(), "sunbook_data_copies_total") > 0;
  });
  trade(3000, [&] { kill_nodes(data_nodes); });
  await("a session falls back", [&] {
    trade(1000);
    return count(sequencer(), "sunbook_fallbacks_total") > 0;
  });
  for (const NodeId node : data_nodes) restart(node);
  const NodeId first = sequencer();
  trade(3000, [&] {
    kill_nodes({first});
    restart(first);
  });
  expect_the_events_of_match();
  await_one_root();
}

}  // namespace
}  // namespace sunbook::test
