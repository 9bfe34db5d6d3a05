#include <fmt/format.h>
#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

class Lanes : public Cluster {
 protected:
  void expect_its_events(std::filesystem::path script) {
    const std::string path = script;
    const std::string expected = read_file(script.replace_extension(".events.csv"));
    for (const std::string lanes : {"2", "3", "8", "49"})
      EXPECT_TRUE(succeed({"match", path, "--lanes", lanes}) == expected) << path << " on " << lanes;
  }
};

TEST_F(Lanes, MatchGivesEveryCaseItsEvents) {
  size_t count = 0;
  for (const auto& file : std::filesystem::directory_iterator(source_directory / "tests/cases")) {
    if (file.path().extension() != ".csv" || file.path().stem().has_extension()) continue;
    expect_its_events(file.path());
    ++count;
  }
  EXPECT_GT(count, 20U);
}

TEST_F(Lanes, MatchGivesTheRealFlowItsEvents) {
  if (!std::filesystem::exists(outside_file("data/cme-es.csv")))
    GTEST_SKIP() << "the real order flow is not here";
  expect_its_events(outside_file("data/cme-es.csv"));
}

TEST_F(Lanes, FarReachingFillOrKillOrdersGiveTheSameEvents) {
  std::string script = "op,account,id,side,price,qty,tif,post_only,stp\n";
  for (int id = 1; id <= 3000; ++id) script += fmt::format("new,a,{},sell,100,1,,,\n", id);
  for (int round = 0; round < 50; ++round)
    script +=
        "new,a,0,buy,100,1,fok,,cancel_oldest\nreplace,a,0,,100,1,,,\nnew,b,1,buy,100,3001,fok,,allow\nnew,c,"
        "1,sell,100,1,ioc,,\n";
  const std::string path = file("fok.csv", script + "new,b,1,buy,100,3000,fok,,\n");
  const std::string expected = succeed({"match", path});
  EXPECT_TRUE(expected.contains("FOK_UNFILLABLE") && expected.contains("fill,a,3000,"));
  EXPECT_TRUE(succeed({"match", path, "--lanes", "3"}) == expected);
}

TEST_F(Lanes, ADevnetTradesAsMatchDoesThroughAFailover) {
  start(busy_storage, {.reference_voters = 1, .lanes = 3, .sequencer_settings = "replay.lanes = 2\n"});
  // Paced, since all of a first burst can leave before any answer names the port.
  trade(3000, [] {});
  const NodeId first = sequencer();
  const auto count = [&](const char* name) { return metric(config(first).http, name); };
  EXPECT_GT(count("sunbook_lanes_examined_total"), 0U);
  // The clients have found their own ports.
  EXPECT_LT(count("sunbook_misdirected_total"), count("sunbook_packets_total"));
  trade(3000, [&] {
    kill_nodes({first});
    restart(first);
  });
  expect_the_events_of_match();
  await_one_root();
}

TEST_F(Lanes, BotsOnManyLanesCrossABoundary) {
  start_devnet({"--lanes", "4", "--voters", "1", "--epoch-seconds", "3"});
  NodeClient venue = DevnetLayout(dir).client(seconds(30));
  eventually([&] {
    return venue.get("/v1/books/1").at("trades").size() > 3 && venue.get("/v1/status").at("epoch") >= 2;
  });
  const auto nodes = nlohmann::json::parse(succeed({"status", "--dir", dir, "--json"})).at("nodes");
  for (const auto& node : nodes) EXPECT_GT(node.value("final_height", 0), 0) << node;
  stop_devnet();
  const auto root_on = [&](const char* lanes) {
    return nlohmann::json::parse(
               succeed({"replay", "--json", "--lanes", lanes, "--config", manifest["nodes"][1]["config"]}))
        .at("state_root");
  };
  EXPECT_EQ(root_on("5"), root_on("1"));
  fail(2, "has 4", {"devnet", "--dir", dir, "--lanes", "2"});
}

}  // namespace
}  // namespace sunbook::test
