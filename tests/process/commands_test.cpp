#include <fmt/format.h>

#include <deque>

#include "process/program.hpp"
#include "runtime/udp.hpp"

namespace sunbook::test {
namespace {

using Commands = Program;

TEST_F(Commands, EachHasHelpWithAnExample) {
  for (const char* name : {"match", "devnet", "node", "send", "status", "replay", "admin", "keygen",
                           "genesis", "bench", "sim"}) {
    EXPECT_TRUE(succeed({name, "--help"}).contains(fmt::format("sunbook {} ", name))) << name;
    fail(2, "--help", {name, "--no-such-option"});
  }
}

TEST_F(Commands, MatchPrintsTheExampleAndBlamesABadRow) {
  EXPECT_EQ(
      succeed({"match", source_directory / "examples/orders.csv"}),
      "event,account,id,price,qty,detail\nack,alice,1,101,10,\nack,alice,2,103,10,\nfill,bob,1,101,10,taker\n"
      "fill,alice,1,101,10,maker\nout,bob,1,102,5,ioc\nout,alice,2,103,10,cancel\n");
  fail(2, "bad.csv: line 2, column 2 (id)", {"match", file("bad.csv", "op,id,account\ncancel,x,a\n")});
  fail(2, "No such file", {"match", scratch.path() / "missing.csv"});
}

TEST_F(Commands, AVenueIsMadeFromKeysAGenesisAndTwoConfigurations) {
  const auto at = [&](const char* name) { return (scratch.path() / name).string(); };
  for (const char* key : {"admin.key", "seq.key", "voter.key", "carol.key"})
    succeed({"keygen", "--out", at(key)});
  fail(2, "never overwritten", {"keygen", "--out", at("admin.key")});
  succeed({"genesis", "--out", at("genesis.toml"), "--admin", at("admin.key.pub"), "--sequencer",
           "seq=" + at("seq.key.pub"), "--voter", "voter=" + at("voter.key.pub"), "--max-accounts", "1"});

  std::vector<std::string> addresses;
  {
    std::deque<UdpSocket> free;
    while (free.size() < 5)
      addresses.push_back(free.emplace_back(Address::parse("127.0.0.2:0").value()).address().text());
  }
  const auto config = [&](const std::string& name, const std::string& key, const std::string& http) {
    return file(name + ".toml",
                fmt::format("name = '{0}'\nkey = '{1}.key'\ndata = '{0}-data'\nlisten.http = '{2}'\n"
                            "nodes.seq = {{peer = '{3}', orders = '{4}'}}\nnodes.voter.peer = '{5}'\n",
                            name, key, http, addresses[0], addresses[1], addresses[2]));
  };
  fail(2, "not the key", {"node", "--config", config("seq", "voter", addresses[3])});
  const Child sequencer(scratch.path(), {"node", "--config", config("seq", "seq", addresses[3])});
  const Child voter(scratch.path(), {"node", "--config", config("voter", "voter", addresses[4])});

  const auto create = [&](const char* name, const char* key) {
    return Command{"admin", "create-account",         name,    "--owner", at("carol.key.pub"),
                   "--url", "http://" + addresses[3], "--key", at(key)};
  };
  fail(2, "not this venue's admin key", create("carol", "carol.key"));
  succeed(create("carol", "admin.key"));
  fail(1, "ACCOUNTS_FULL", create("dave", "admin.key"));
  EXPECT_TRUE(succeed({"status", "--url", "http://" + addresses[4]}).contains("voter"));
  EXPECT_GT(
      nlohmann::json::parse(succeed({"replay", "--json", "--config", at("voter.toml")})).value("blocks", 0),
      0);
}

TEST_F(Commands, TheBookAndEngineBenchmarksDoTheSameWork) {
  const auto run = [&](const char* name) {
    return nlohmann::json::parse(succeed({"bench", name, "--scale", "1", "--json"}));
  };
  const auto book = run("book");
  const auto engine = run("engine");
  for (const std::string count : {".quote.fills", ".quote.cancels", ".taker.fills", ".deep.cancels"}) {
    EXPECT_GT(book.value("book" + count, 0), 0) << count;
    EXPECT_EQ(book.value("book" + count, 0), engine.value("engine" + count, 0)) << count;
  }
  EXPECT_EQ(run("auction").value("auction.fills", 0), 10'000);
}

TEST_F(Commands, ThePostBenchmarkHashesEveryAccount) {
  const auto post =
      nlohmann::json::parse(succeed({"bench", "bridge", "--part", "post", "--scale", "1", "--json"}));
  EXPECT_GE(post.value("post.leaves", 0), 10'000);
}

TEST_F(Commands, SimListsItsScenariosAndRefusesBadChoices) {
  EXPECT_TRUE(succeed({"sim", "--list"}).contains("REP-everything"));
  const auto listed = nlohmann::json::parse(succeed({"sim", "--list", "--json", "--scenario", "REP-gat?"}));
  ASSERT_EQ(listed.at("scenarios").size(), 1U);
  EXPECT_EQ(listed["scenarios"][0].value("name", ""), "REP-gate");
  for (const char* seeds : {"x", "1..", "..2", "1..2..3", "1.5", "4294967296", "5..4"})
    fail(2, "--seeds must", {"sim", "--seeds", seeds});
  fail(2, "no scenario matches", {"sim", "--scenario", "nothing*"});
}

TEST_F(Commands, SimRepeatsItsTraceWhateverTheJobs) {
  const auto run = [&](const char* seeds, const char* jobs) {
    return nlohmann::json::parse(
        succeed({"sim", "--scenario", "REP-gate", "--seeds", seeds, "--jobs", jobs, "--json"}));
  };
  const auto first = run("1..3", "1");
  EXPECT_EQ(first.value("runs", 0), 3);
  EXPECT_EQ(run("1..3", "2"), first);
  EXPECT_NE(run("4..6", "1").at("trace"), first.at("trace"));
}

}  // namespace
}  // namespace sunbook::test
