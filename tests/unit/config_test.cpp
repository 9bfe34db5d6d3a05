#include "node/config.hpp"

#include "errors.hpp"
#include "node/venue_files.hpp"
#include "support/files.hpp"

namespace sunbook::test {
namespace {

namespace fs = std::filesystem;

// Dotted keys, so that every setting is one line.
const std::string node_text = R"(name = "seq"
nodes.seq.peer = "127.0.0.1:1"
nodes.seq.orders = "127.0.0.1:2"
nodes.vote.peer = "127.0.0.1:3"
listen.http = "127.0.0.1:4"
)";

// Gives the first line with this key another value, or adds one. Without a value the key is left out.
std::string with(std::string text, const std::string& key, const std::string& value) {
  const size_t start = ('\n' + text).find('\n' + key + " = ");
  const std::string line = value.empty() ? "" : key + " = " + value + '\n';
  if (start == std::string::npos) return line + text;
  return text.replace(start, text.find('\n', start) + 1 - start, line);
}

using Changes = std::vector<std::pair<std::string, std::string>>;

class Config : public ::testing::Test {
 protected:
  Config() {
    std::string pattern = fs::temp_directory_path() / "sunbook-config-XXXXXX";
    invariant(mkdtemp(pattern.data()) != nullptr);
    directory = pattern;
    file("genesis.toml", genesis_text(genesis));
  }
  ~Config() override { fs::remove_all(directory); }

  fs::path file(const std::string& name, const std::string& text) {
    write_file(directory / name, text);
    return directory / name;
  }

  void expect_config_error(const std::string& text, const std::string& message) {
    const fs::path path = file("node.toml", text);
    EXPECT_TRUE(fails_with<InputError>(path.string() + ": " + message, [&] { return read_config(path); }));
  }

  void expect_genesis_error(const std::string& text, const std::string& message) {
    const fs::path path = file("genesis.toml", text);
    EXPECT_TRUE(fails_with<InputError>(path.string() + ": " + message, [&] { return read_genesis(path); }));
  }

  // Returns the text of the sequencer's file.
  std::string add_london() {
    genesis.homes.push_back(*Name::from("LDN"));
    genesis.nodes.push_back(NodeKeys::from({3}).identity(*Name::from("far"), Role::sequencer, {1}));
    genesis.nodes.push_back(NodeKeys::from({4}).identity(*Name::from("away"), Role::voter, {1}));
    file("genesis.toml", genesis_text(genesis));
    return node_text +
           "nodes.far.peer = '127.0.0.1:5'\nnodes.far.orders = '127.0.0.1:6'\nnodes.away.peer = "
           "'127.0.0.1:7'\n";
  }

  fs::path directory;
  Genesis genesis{.name = *Name::from("venue"),
                  .time = {1'800'000'000'000'000'001},
                  .admin_key = {5},
                  .limits = {.orders = 77, .books = 3},
                  .nodes = {NodeKeys::from({1}).identity(*Name::from("seq"), Role::sequencer),
                            NodeKeys::from({2}).identity(*Name::from("vote"), Role::voter)}};
};

TEST(EthereumAddress, MixedCaseMustBeItsChecksum) {
  EXPECT_TRUE(parse_evm_address("0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAed"));
  EXPECT_TRUE(parse_evm_address("0x5aaeb6053f3e94c9b9a09f33669435e7ef1beaed"));
  EXPECT_FALSE(parse_evm_address("0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAeD"));
  EXPECT_FALSE(parse_evm_address("0x5aAeb6053F3E94C9b9A09f33669435E7Ef1BeAe0"));
}

TEST_F(Config, TheLeastThatWillDoGetsDefaults) {
  const NodeConfig config = read_config(file("node.toml", node_text));
  EXPECT_EQ(encode(config.genesis), encode(genesis));
  EXPECT_EQ(config.identity.role, Role::sequencer);
  EXPECT_EQ(config.key_file, directory / "node.key");
  EXPECT_EQ(config.data, directory / "data");
  EXPECT_EQ(config.listen.peer, Address::loopback(1));
  EXPECT_EQ(config.listen.orders, Address::loopback(2));
  EXPECT_EQ(config.nodes.at(1).peer, Address::loopback(3));
  EXPECT_EQ(config.http, Address::loopback(4));
  EXPECT_EQ(config.timing.gate, Timing{}.gate);
  EXPECT_EQ(config.engine, EngineKind::fast);
}

TEST_F(Config, ABadSumeragiSettingIsRefusedByItsKey) {
  for (const auto& [key, value] : Changes{{"sumeragi.advanced.npos.timeouts.propose_ms", "0"},
                                          {"sumeragi.advanced.rbc.chunk_max_bytes", "0"},
                                          {"sumeragi.mode_flip_enabled", "1"},
                                          {"sumeragi.collectors.k", "2"},
                                          {"sumeragi.colectors.k", "2"}})
    expect_config_error(with(node_text, key, value), key);
  for (const auto& [key, value] : Changes{{"collectors.k", "0"},
                                          {"npos.election.seat_band_pct", "101"},
                                          {"npos.period_ms", "5000"},
                                          {"block_time_ms", ""}})
    expect_genesis_error(with(genesis_text(genesis), key, value), "sumeragi." + key);
  genesis.nodes[1].possession = NodeKeys::from({3}).identity({}, Role::voter).possession;
  EXPECT_TRUE(fails_with<InputError>("file: the possession of vote", [&] {
    check_founders(genesis, "file");
    return 0;
  }));
}

TEST_F(Config, ValuesAreReadInTheirUnits) {
  const std::string tuning =
      "replay.cpus = [0]\n[timing]\ngate_ms = 7\ndeadline_us = 9\n[storage]\nsegment_mb = 2\nkeep_log_mb = "
      "0\njournal_mb = 3\n";
  const NodeConfig config = read_config(file("node.toml", with(node_text, "name", "'vote'") + tuning));
  EXPECT_EQ(config.self, NodeId{1});
  EXPECT_EQ(config.replay_cpus, std::vector{0U});
  EXPECT_EQ(config.timing.gate, millis(7));
  EXPECT_EQ(config.timing.deadline, micros(9));
  EXPECT_EQ(config.storage.segment_bytes, 2U << 20U);
  EXPECT_EQ(config.storage.keep_log_bytes, ~u64{0});
  EXPECT_EQ(config.storage.journal_bytes, 3U << 20U);
}

TEST_F(Config, AProfileSetsEveryTimeoutAndAKeyOverridesOne) {
  const auto timing = [&](const std::string& keys) {
    return encode(read_config(file("node.toml", node_text + "[timing]\n" + keys)).timing);
  };
  EXPECT_EQ(timing("profile = 'shared'"), encode(Timing{}));
  EXPECT_EQ(timing("profile = 'colo'"),
            encode(Timing{.silence = millis(2), .gate_blocks = 8, .deadline = micros(1)}));
  EXPECT_EQ(timing("gate_blocks = 20\nprofile = 'colo'"),
            encode(Timing{.silence = millis(2), .gate_blocks = 20, .deadline = micros(1)}));
}

TEST_F(Config, OnlyANodeThatCannotSequenceMayRunTheReferenceEngine) {
  const std::string text = with(node_text, "engine", "'reference'");
  EXPECT_EQ(read_config(file("node.toml", with(text, "name", "'vote'"))).engine, EngineKind::reference);

  genesis.nodes.push_back(NodeKeys::from({3}).identity(*Name::from("spare"), Role::standby));
  file("genesis.toml", genesis_text(genesis));
  const std::string spare = "nodes.spare.peer = '127.0.0.1:5'\nnodes.spare.orders = '127.0.0.1:6'\n";
  expect_config_error(with(text, "name", "'spare'") + spare,
                      R"(engine must be "fast" on a sequencer, a standby or a data node)");
}

TEST_F(Config, ABadValueNamesTheFileAndKey) {
  const Changes changes{{"name", ""},
                        {"name", "3"},
                        {"name", "'nobody'"},
                        {"genesis", "'absent.toml'"},
                        {"home", "'TYO'"},
                        {"key", "1"},
                        {"data", "[]"},
                        {"nodes.seq.orders", ""},
                        {"nodes.seq.peer", "'0.0.0.0:1'"},
                        {"nodes.seq.peer", "'127.0.0.1:0'"},
                        {"nodes.vote.peer", "'[::1]:3'"},
                        {"nodes.other.peer", "'127.0.0.1:5'"},
                        {"listen.http", ""},
                        {"listen.peer", "'localhost:1'"},
                        {"listen.orders", "9000"},
                        {"timing.silence_ms", "1"},
                        {"timing.gate_ms", "2.5"},
                        {"timing.deadline_us", "-1"},
                        {"timing.gate", "5"},
                        {"storage.segment_mb", "257"},
                        {"storage.snapshot_mb", "0"},
                        {"storage.keep_log_mb", "'all'"},
                        {"storage.journal_mb", "0"},
                        {"storage.journal_mb", "257"},
                        {"timing.profile", "'fast'"},
                        {"timing.gate_blocks", "0"},
                        {"timing.gate_blocks", "8001"},
                        {"engine", "'slow'"},
                        {"engine", "'reference'"},
                        {"history_records", "100000"},
                        {"trading.busy_poll", "'yes'"},
                        {"trading.cpus", "[1024]"},
                        {"trading.cpus", "1"},
                        {"trading.cpus", "['1']"},
                        {"trading.cpus", "[0, 1]"},
                        {"trading.lanes", "65"},
                        {"trading.dedicated", "[1]"},
                        {"trading.transport", "'dpdk'"},
                        {"trading.device", "'eth0'"},
                        {"replay.lanes", "0"}};
  for (const auto& [key, value] : changes) expect_config_error(with(node_text, key, value), key + ' ');
}

TEST_F(Config, LanesHaveCoresAccountsAndATransport) {
  const std::string lanes = "[trading]\nlanes = 4\ncpus = [3, 2]\ndedicated = [9, 7]\ntransport = 'xdp'\n";
  const NodeConfig config =
      read_config(file("node.toml", node_text + lanes + "device = 'eth1'\nfirst_queue = 2\n"));
  EXPECT_EQ(config.cpus, (std::vector{3U, 2U}));
  EXPECT_EQ(config.xdp.value().device, "eth1");
  EXPECT_EQ(config.xdp.value().first_queue, 2U);
  for (const auto& [account, lane] : {std::pair{9U, 2}, {7U, 3}, {1U, 1}, {2U, 0}, {11U, 1}})
    EXPECT_EQ(config.lanes.lane_of({account}), lane);

  expect_config_error(node_text + lanes, "trading.device is missing");
  expect_config_error(node_text + "[trading]\nlanes = 4\ndedicated = [7, 7]\n",
                      "trading.dedicated lists 7 twice");
  expect_config_error(with(node_text, "name", "'vote'") + lanes,
                      "trading.cpus is only for a sequencer or a standby");
}

TEST_F(Config, ANodeOfSeveralHomesHasASecondPathAndDelays) {
  genesis.epoch_origin = {123};
  genesis.epoch_seconds = 5;
  const std::string text = add_london() + "nodes.seq.second = '127.0.0.1:8'\nwan_delay_ms.LDN = 110\n";
  const NodeConfig config = read_config(file("node.toml", text));
  EXPECT_EQ(encode(config.genesis), encode(genesis));
  EXPECT_EQ(config.home(), "TYO");
  EXPECT_EQ(config.listen.second, Address::loopback(8));
  EXPECT_FALSE(config.nodes.at(1).second.known());
  EXPECT_EQ(config.wan_delays[1], millis(110));
  EXPECT_EQ(read_config(file("node.toml", with(text, "listen.second", "'0.0.0.0:9'"))).listen.second.port, 9);

  const Changes changes{{"wan_delay_ms.LDN", "1001"},
                        {"wan_delay_ms.TYO", "1"},
                        {"wan_delay_ms.NYC", "1"},
                        {"nodes.seq.second", "'127.0.0.1:1'"},
                        {"nodes.seq.second", "'0.0.0.0:8'"},
                        {"nodes.seq.second", "'[::1]:8'"},
                        {"enrolled.number", "4"}};
  for (const auto& [key, value] : changes) expect_config_error(with(text, key, value), key + ' ');
}

TEST_F(Config, AnEnrolledNodeSaysWhatTheGenesisCannot) {
  const std::string text = with(add_london(), "name", "'late'") +
                           "nodes.late.peer = '127.0.0.1:8'\nenrolled.number = 4\nenrolled.role = "
                           "'voter'\nenrolled.home = 'LDN'\n";
  const NodeConfig config = read_config(file("node.toml", text));
  EXPECT_EQ(config.self, NodeId{4});
  EXPECT_EQ(config.identity.role, Role::voter);
  EXPECT_EQ(config.home(), "LDN");
  EXPECT_EQ(config.listen.peer, Address::loopback(8));
  EXPECT_EQ(config.nodes.size(), 4U);

  const Changes changes{{"enrolled.number", "3"},   {"enrolled.number", "255"}, {"enrolled.role", "'king'"},
                        {"enrolled.home", "'NYC'"}, {"enrolled.home", ""},      {"nodes.late.peer", ""},
                        {"name", "'a b'"}};
  for (const auto& [key, value] : changes) expect_config_error(with(text, key, value), key + ' ');
  expect_config_error(with(text, "enrolled.role", "'standby'"), "nodes.late.orders ");
}

TEST_F(Config, EveryHomeNeedsItsOwnNameAndACrew) {
  add_london();
  genesis.nodes.back().role = Role::observer;
  expect_genesis_error(genesis_text(genesis),
                       "nodes must include one sequencer and at least one voter in LDN");
  genesis.homes.back() = genesis.homes.front();
  expect_genesis_error(genesis_text(genesis), "homes must be 1 to 8 different names");
}

TEST_F(Config, AFileThatCannotBeReadIsNamed) {
  expect_config_error(node_text + "cpu = = 1\n", "line 6, column ");
  expect_config_error(std::string(2U << 20U, '\n'), "larger than");
  for (const fs::path& path : {directory / "absent.toml", directory}) {
    EXPECT_TRUE(fails_with<InputError>(path.string() + ": ", [&] { return read_config(path); }));
  }
}

TEST_F(Config, ABadGenesisNamesTheFileAndKey) {
  const std::string text = genesis_text(genesis);
  const auto expect_named = [&](const std::string& table, const Changes& changes) {
    for (const auto& [key, value] : changes) expect_genesis_error(with(text, key, value), table + key + ' ');
  };
  expect_named("", {{"version", "2"},
                    {"name", "'a/b'"},
                    {"time", "-1"},
                    {"admin_key", "'00'"},
                    {"extra", "1"},
                    {"epoch_origin", ""},
                    {"epoch_origin", "-1"},
                    {"epoch_seconds", ""},
                    {"epoch_seconds", "2"},
                    {"epoch_seconds", "31622401"}});
  expect_named("limits.", {{"orders", "0"},
                           {"assets", ""},
                           {"books", "4097"},
                           {"sessions", "3"},
                           {"history_records", "0"},
                           {"window_bytes", "16383"},
                           {"window_bytes", "16777217"}});
  expect_named(
      "nodes.0.",
      {{"role", "'king'"}, {"signing_key", "'xy'"}, {"exchange_key", ""}, {"home", "'LDN'"}, {"home", ""}});
  expect_genesis_error(with(text, "role", "'voter'"), "nodes.0.vote_key is missing");
  expect_genesis_error(with(text, "role", "'observer'"),
                       "nodes must include one sequencer and at least one voter");
  expect_genesis_error(with(text, "exchange_key", '"' + to_hex(PublicKey{}) + '"'),
                       "nodes has an exchange_key");
  genesis.nodes[1].signing_key = genesis.nodes[0].signing_key;
  expect_genesis_error(genesis_text(genesis), "nodes must differ in signing_key");
  genesis.nodes[1].name = genesis.nodes[0].name;
  expect_genesis_error(genesis_text(genesis), "nodes must differ in name");
}

TEST_F(Config, ASecretIsReadOnlyIfNobodyElseCanReadIt) {
  const fs::path path = file("node.key", secret_text(Secret{1, 2, 3}));
  fs::permissions(path, fs::perms::owner_read);
  EXPECT_EQ(read_secret(path), (Secret{1, 2, 3}));
  for (const fs::perms others : {fs::perms::group_read, fs::perms::others_read}) {
    fs::permissions(path, fs::perms::owner_read | others);
    EXPECT_TRUE(fails_with<InputError>(path.string() + ": other users", [&] { return read_secret(path); }));
  }
}

TEST_F(Config, PublicKeysRoundTripAndAreNoSecret) {
  const fs::path path = file("node.pub", public_keys_text(genesis.nodes[1]));
  EXPECT_EQ(read_public_keys(path).signing_key, genesis.nodes[1].signing_key);
  EXPECT_EQ(read_public_keys(path).exchange_key, genesis.nodes[1].exchange_key);
  EXPECT_EQ(read_public_keys(path).vote_key, genesis.nodes[1].vote_key);
  EXPECT_TRUE(
      fails_with<InputError>(path.string() + ": secret is missing", [&] { return read_secret(path); }));
}

}  // namespace
}  // namespace sunbook::test
