#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <regex>

#include "devnet/devnet.hpp"
#include "gateway/mirror.hpp"
#include "node/venue_files.hpp"
#include "process/cluster.hpp"

namespace sunbook::test {
namespace {

class Deployments : public Program {
 protected:
  Deployments() {
    for (const char* name : {"admin", "a", "b", "c", "d", "e"}) {
      std::filesystem::create_directory(scratch.path() / name);
      succeed({"keygen", "--out", scratch.path() / name / "node.key"});
    }
  }

  Command genesis_of(std::string_view text) {
    return {"genesis",
            "--hosts",
            file("hosts.toml", text),
            "--admin",
            scratch.path() / "admin/node.key.pub",
            "--out",
            scratch.path() / "venue.toml"};
  }

  const std::string hosts = R"(nodes = [
  { name = "b", role = "voter", home = "LDN", host = "10.0.1.1", second_host = "10.1.1.1" },
  { name = "a", role = "sequencer", home = "NYC", host = "10.0.0.1" },
  { name = "c", role = "voter", home = "NYC", host = "10.0.0.1", port = 7100 },
  { name = "d", role = "sequencer", home = "LDN", host = "10.0.1.2" },
  { name = "e", role = "gateway", home = "LDN", host = "10.0.1.3" },
])";
};

TEST_F(Deployments, AListOfHostsGivesConfigurationsThatAgree) {
  succeed(genesis_of(hosts));
  const NodeConfig b = read_config(scratch.path() / "b/node.toml");
  EXPECT_EQ(b.genesis.name_of(HomeId{}), "NYC");
  EXPECT_EQ(b.own.second.text(), "10.1.1.1:7001");
  EXPECT_EQ(b.data, "/var/lib/sunbook/b");
  for (const char* name : {"a", "c", "d", "e"}) {
    const NodeConfig other = read_config(scratch.path() / name / "node.toml");
    EXPECT_EQ(encode(other.nodes), encode(b.nodes));
    EXPECT_EQ(other.identity.signing_key, NodeKeys::from(read_secret(other.key_file)).signing.public_key);
  }
  EXPECT_EQ(read_config(scratch.path() / "e/node.toml").gateway->fix.text(), "10.0.1.3:7004");
  EXPECT_EQ(
      nlohmann::json::parse(read_file(scratch.path() / "targets.json")).at(2),
      nlohmann::json::parse(
          R"({"targets": ["10.0.0.1:7102"], "labels": {"node": "c", "role": "voter", "home": "NYC"}})"));

  std::filesystem::remove(scratch.path() / "venue.toml");
  fail(2, "node.toml exists", genesis_of(hosts));
}

TEST_F(Deployments, ABadListNamesItsKeyAndWritesNothing) {
  for (const auto& [from, to, message] : std::initializer_list<std::array<const char*, 3>>{
           {"7100", "7099", "nodes.2.host must be another, or its port at least 100 away from that of a"},
           {"10.0.1.2", "ldn.example", "nodes.3.host must be an IP address"},
           {"10.0.1.2", "10.0.1.2:7000", "nodes.3.host must be an IP address"},
           {"10.0.1.2", "fd00::2", "nodes.3.host has another IP version than b"},
           {"\"c\"", "\"a\"", "nodes.2.name repeats a"},
           {"\"c\"", "\"../c\"", "nodes.2.name must be"},
           {"\"c\"", "\"f\"", "f/node.key.pub"},
           {"gateway", "gate", "nodes.4.role must be"},
           {"second_host", "second", "nodes.0.second"},
           {"port = 7100", "port = 7100, keys = 'a/node.key.pub'", "nodes.2.keys has the same keys as a"},
           {"port = 7100", "port = 7100, keys = 'c/node.key'", "is the secret"},
           {"port = 7100", "group = 1", "node c: "},
           {"LDN", "LND", "the home of b has no sequencer"},
           {"nodes", "node", "nodes must be a list"}}) {
    fail(2, message, genesis_of(boost::replace_first_copy(hosts, from, to)));
    EXPECT_FALSE(exists(scratch.path() / "venue.toml") || exists(scratch.path() / "a/node.toml")) << to;
  }
}

using Restores = Cluster;

TEST_F(Restores, AKeyFromALostLogOpensNobodysAccount) {
  namespace fs = std::filesystem;
  start(busy_storage, {.gateways = 1});
  const auto while_stopped = [&](const auto& act) {
    kill_nodes(nodes());
    for (const NodeId node : nodes()) act(config(node).data, scratch.path() / std::to_string(node.value));
    for (const NodeId node : nodes()) restart(node);
    await_ready();
  };
  const auto create_key = [&](const char* account) {
    const Json made = Json::parse(succeed({"apikey", "create", account, "--dir", dir, "--json"}));
    return ApiCredentials{.key = made.at("api_key"), .secret = made.at("api_secret")};
  };
  const auto owner_of = [&](const ApiCredentials& key) {
    const std::string query = fmt::format("timestamp={}", unix_micros() / 1000);
    const std::string target =
        fmt::format("/api/v3/account?{}&signature={}", query, to_hex(api_signature(key.secret, query)));
    const auto response = http_call(running->layout().gateway_url(), {.method = "GET", .target = target},
                                    seconds(10), fmt::format("X-MBX-APIKEY: {}\r\n", key.key));
    return Json::parse(response.value().body).value("name", "nobody");
  };

  await_one_root();
  while_stopped([](const fs::path& data, const fs::path& copy) { fs::copy(data, copy); });
  const ApiCredentials lost = create_key("alice");
  EXPECT_EQ(owner_of(lost), "alice");
  while_stopped([](const fs::path& data, const fs::path& copy) {
    const auto is_desk = [](const fs::path& file) { return file.stem() == "desk"; };
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(data), {})) {
      if (!is_desk(file)) fs::remove(file);
    }
    for (const fs::path& file : std::vector<fs::path>(fs::directory_iterator(copy), {})) {
      if (!is_desk(file)) fs::copy(file, data);
    }
  });
  const ApiCredentials made = create_key("bob");
  ASSERT_EQ(session_of_key(made.key), session_of_key(lost.key));
  EXPECT_EQ(owner_of(made), "bob");
  EXPECT_EQ(owner_of(lost), "nobody");
}

using Completion = Program;

TEST_F(Completion, OffersCommandsOptionsAndChoices) {
  EXPECT_EQ(succeed({"__complete", "de"}), "devnet\n");
  EXPECT_EQ(succeed({"__complete", "ops", "sumeragi", "rbc", ""}), "status\nsessions\n");
  EXPECT_EQ(succeed({"__complete", "devnet", "--dir", "send", "--no-bots", "--mo"}), "--mode\n");
  EXPECT_EQ(succeed({"__complete", "devnet", "--consensus", "s"}), "simplex\nsumeragi\n");
  EXPECT_EQ(succeed({"__complete", "completion", "z"}), "zsh\n");
  EXPECT_EQ(succeed({"__complete", "node", "--config", ""}), "");

  Child shell(
      scratch.path(),
      {"-c",
       R"sh(source <("$0" completion bash); COMP_WORDS=("$0" admin cr) COMP_CWORD=2; _sunbook "$0"; echo "${COMPREPLY[*]}")sh",
       SUNBOOK_PROGRAM},
      "/bin/bash");
  EXPECT_EQ(shell.finish(), 0);
  EXPECT_TRUE(shell.out().contains("create-book") && shell.out().contains("credit")) << shell.out();
}

using Monitoring = Program;

TEST_F(Monitoring, NamesOnlyMetricsThatANodeHas) {
  start_devnet({"--mode", "chain", "--no-bots", "--no-gateway"});
  // This one appears only with the fault that it shows.
  const std::string metrics = "sumeragi_membership_mismatch_active\n" +
                              DevnetLayout(dir).client(seconds(30)).download("/metrics").value();
  const std::regex name("(sunbook|sumeragi)_\\w+");
  for (const char* path : {"alerts.yml", "dashboard.json"}) {
    const std::string text = read_file(source_directory / "deploy/monitoring" / path);
    std::sregex_iterator found(text.begin(), text.end(), name);
    EXPECT_GT(std::distance(found, {}), 10);
    for (; found != std::sregex_iterator(); ++found)
      EXPECT_TRUE(std::regex_search(metrics, std::regex("(^|\n)" + found->str() + "\\b"))) << found->str();
  }
}

}  // namespace
}  // namespace sunbook::test
