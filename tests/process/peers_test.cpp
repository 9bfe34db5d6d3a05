// How nodes of different kinds, ages and venues get on.
#include <boost/algorithm/string/replace.hpp>

#include "node/venue_files.hpp"
#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

using Peers = Cluster;

TEST_F(Peers, BothEnginesAndAnObserverAgreeOnACertifiedRoot) {
  // No quorum is of one engine.
  start(busy_storage, {.reference_voters = 2, .observers = 1});
  EXPECT_EQ(status(voters().front()).at("engine"), "fast");
  EXPECT_EQ(status(voters().back()).at("engine"), "reference");
  EXPECT_EQ(status(nodes().back()).at("role"), "observer");
  trade(5000);
  expect_the_events_of_match();
  const u64 height = await_one_root().at("root_height");
  for (const NodeId node : nodes()) {
    await("a certified root", [&] { return figure(node, "certified_height") >= height; });
    EXPECT_FALSE(status(node).dump().contains("root_differs"));
  }
}

TEST_F(Peers, AnEmptiedNodeCatchesUpBySnapshot) {
  start(pruned_storage);
  await("pruned logs", [&] {
    trade(40'000);
    return std::ranges::none_of(nodes(), [&](NodeId node) {
      return std::filesystem::exists(config(node).data / "00000000000000000001.log");
    });
  });
  // The sequencer's successor must then answer from what a snapshot gave it.
  for (const NodeId node : {voters().front(), nodes().front(), nodes().back()}) {
    trade(5000, [&] {
      kill_nodes({node});
      std::filesystem::remove_all(config(node).data);
      restart(node);
    });
    await_ready();
    await("a snapshot", [&] { return metric(config(node).http, "sunbook_snapshots_installed_total") > 0; });
  }
  expect_the_events_of_match();
  await_one_root();
}

TEST_F(Peers, ANodeWithAnotherGenesisIsRefusedAndShown) {
  start();
  const NodeConfig& stranger = config(voters().back());
  Genesis other = stranger.genesis;
  other.limits.books -= 1;
  kill_nodes({stranger.self});
  std::string text = read_file(stranger.file);
  boost::replace_first(text, "../genesis.toml", file("other.toml", genesis_text(other)));
  write_file(stranger.file, text);
  fail(1, "another genesis", {"node", "--config", stranger.file});

  std::filesystem::remove_all(stranger.data);
  restart(stranger.self);
  for (const NodeId node : nodes()) {
    if (node == stranger.self) continue;
    await("the refusal", [&] {
      const Json peers = status(node).at("peers");
      return std::ranges::any_of(peers, [&](const Json& peer) {
        return peer.value("name", "") == stranger.identity.name.view() && peer.at("link") == "wrong_genesis";
      });
    });
  }
  EXPECT_TRUE(succeed({"status", "--dir", dir}).contains("tyo-voter-3 wrong_genesis"));
  EXPECT_EQ(send("new,alice,1,sell,101,10\n"), "ack,alice,1,101,10,\n");
  EXPECT_EQ(figure(stranger.self, "final_height"), 0U);
  EXPECT_EQ(status(stranger.self).at("ready"), false);
}

}  // namespace
}  // namespace sunbook::test
