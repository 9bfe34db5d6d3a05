// Makes a devnet's keys, genesis and configurations.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <ranges>
#include <set>

#include <fmt/ranges.h>
#include <boost/algorithm/string/case_conv.hpp>
#include "devnet/layout.hpp"
#include "devnet/listings.hpp"
#include "devnet/ports.hpp"
#include "ethereum/transaction.hpp"
#include "node/venue_files.hpp"
#include "runtime/clock.hpp"
#include "runtime/files.hpp"

namespace sunbook {

namespace fs = std::filesystem;

namespace {

constexpr Limits devnet_limits{.orders = 1U << 21U,
                               .orders_per_account = 1U << 21U,
                               .accounts = 1U << 16U,
                               .sessions = 1U << 16U,
                               .messages_per_second = highest_limits.messages_per_second,
                               .history_records = 1U << 23U};

// Small enough for the thirty nodes of three homes on one machine. A session's bond grows with the rate.
constexpr Limits chain_limits{.orders = 1U << 20U,
                              .orders_per_account = 1U << 20U,
                              .accounts = 1U << 14U,
                              .sessions = most_chain_sessions / max_groups,
                              .messages_per_second = 10'000'000};

// Short enough to watch. Its voters share a few cores, so a block takes longer the more there are.
SumeragiParameters devnet_parameters(const DevnetShape& shape) {
  const u64 block_time_ms = std::max<u64>(SumeragiParameters{}.block_time_ms, u64{shape.voters} * 25);
  return {.block_time_ms = block_time_ms,
          .period_ms = block_time_ms * 40,
          .commit_window_ms = block_time_ms * 12,
          .reveal_window_ms = block_time_ms * 12,
          .evidence_horizon_ms = 600'000,
          .slashing_delay_ms = 60'000};
}

std::string timing_lines(const DevnetShape& shape) {
  const u64 silence_ms = u64{shape.voters} * shape.voters / 5;
  if (millis(silence_ms) <= Timing{}.silence) return "";
  return fmt::format("timing.silence_ms = {}\ntiming.gate_ms = {}\n", silence_ms, silence_ms * 5);
}

constexpr u64 devnet_stake = 10'000;  // bonded for each voter, and as much again free

constexpr std::array home_names{"TYO", "LDN", "NYC"};

}  // namespace

Duration devnet_wan_delay(HomeId from, HomeId to) {
  constexpr std::array by_sum{millis(110), millis(80), millis(35)};
  return from == to ? Duration{} : by_sum.at(from.value + to.value - 1U);
}

void DevnetLayout::prepare(const DevnetShape& shape) const {
  if (fs::exists(genesis_file())) {
    move_taken_ports();
  } else {
    create(shape);
  }
}

Secret DevnetLayout::key_at(const fs::path& file) const {
  if (!fs::exists(file)) {
    const std::string text =
        fs::exists(passphrase_file())
            ? secret_text(seal_secret(random_secret(), read_passphrase(file, passphrase_file()),
                                      Hardness::test_venue))
            : secret_text(random_secret());
    create_file(file, bytes_of(text), Readers::owner);
  }
  return read_secret(file, passphrase_file());
}

// All but its nodes and its origin.
Genesis DevnetLayout::begin_genesis(const DevnetShape& shape) const {
  if (shape.chain && !fs::exists(passphrase_file()))
    create_file(passphrase_file(), bytes_of(to_hex(random_secret()) + "\n"), Readers::owner);
  std::ignore = key_at(directory_ / "wallet.key");
  Genesis genesis{.name = *Name::from("devnet"),
                  .time = clock_now(),
                  .limits = shape.chain ? chain_limits : devnet_limits,
                  .epoch_seconds = shape.epoch_seconds,
                  .group_count = static_cast<u16>(shape.groups),
                  .protocol = shape.protocol,
                  .sumeragi = shape.parameters.value_or(devnet_parameters(shape))};
  genesis.homes.clear();
  for (const std::string_view home : home_names | std::views::take(shape.homes))
    genesis.homes.push_back(*Name::from(home));
  if (!shape.chain) {
    genesis.admin_key = ed25519().key_from(key_at(directory_ / "admin.key")).public_key;
    return genesis;
  }
  chain::Founding& founding = genesis.chain.emplace(devnet_founding(genesis.group_count));
  for (const Seat seat : chain::all_seats()) {
    const fs::path file = operator_key_file(seat);
    fs::create_directories(bridge_file(seat, ""));
    std::ignore = key_at(bridge_file(seat, "relayer.key"));
    founding.operators[seat.value] = {
        .name = *Name::from(file.stem().string()),
        .identity = ed25519().key_from(key_at(file)).public_key,
        .bridge_key = evm_address(key_at(bridge_file(seat, "bridge.key"))).value(),
        .guardian_key = evm_address(key_at(bridge_file(seat, "guardian.key"))).value()};
  }
  // The faucet's first transactions make them, in this order.
  founding.treasury = evm_address(faucet_key()).value();
  u64 nonce = 0;
  for (chain::AssetTerms& asset : founding.assets)
    asset.token = ethereum::created_address(founding.treasury, nonce++);
  founding.bridge = ethereum::created_address(founding.treasury, nonce);
  return genesis;
}

void DevnetLayout::create(const DevnetShape& shape) const {
  Genesis genesis = begin_genesis(shape);
  std::set<u16> ports;
  std::string addresses;
  std::vector<std::string> settings;
  HomeId home;
  GroupId group;
  const auto add = [&](Role role, std::string_view stem, u32 number, std::string own_settings) {
    const Name name =
        *Name::from(fmt::format("{}-{}{}-{}", boost::to_lower_copy(std::string(genesis.name_of(home))),
                                group == first_group ? "" : fmt::format("g{}-", group.value), stem, number));
    fs::create_directories(node_file(name, ""));
    const Seat seat{static_cast<u8>(shape.chain ? number % chain::seats : 0)};
    genesis.nodes.push_back(
        NodeKeys::from(key_at(node_file(name, "node.key"))).identity(name, role, home, group, seat));
    if (role == Role::voter) {
      const PublicKey owner = owner_key(name.view()).public_key;
      genesis.stakes.push_back(
          {.staker = owner, .amount = devnet_stake, .voter = {static_cast<u8>(genesis.nodes.size() - 1)}});
      genesis.stakes.push_back({.staker = owner, .amount = devnet_stake});
    }
    own_settings += timing_lines(shape);
    if (shape.chain) own_settings += "passphrase_file = \"../passphrase\"\n";
    if (shape.chain && can_sequence(role)) own_settings += "trading.prefault = false\n";
    for (HomeId other; std::cmp_less(other.value, shape.homes); ++other.value) {
      if (other != home)
        own_settings += fmt::format("wan_delay_ms.{} = {}\n", genesis.name_of(other),
                                    devnet_wan_delay(home, other).value / millis(1).value);
    }
    if (can_sequence(role) && shape.lanes > 1)
      own_settings += fmt::format("trading.lanes = {}\n", shape.lanes);
    settings.push_back(std::move(own_settings));
    addresses += fmt::format("\n[nodes.{}]\npeer = \"{}\"\n", name.view(), free_address(ports).text());
    if (shape.homes > 1) addresses += fmt::format("second = \"{}\"\n", free_address(ports).text());
    if (has_client_port(genesis, role))
      addresses +=
          fmt::format("orders = \"{}\"\n", free_address(ports, can_sequence(role) ? shape.lanes : 1).text());
  };
  const u32 voters = shape.chain ? chain::seats : shape.voters;
  for (; std::cmp_less(home.value, shape.homes); ++home.value) {
    for (group = first_group; std::cmp_less(group.value, shape.groups); ++group.value) {
      for (u32 i = 0; i < (shape.chain ? u32{chain::seats} : 1); ++i)
        add(Role::sequencer, "seq", i, shape.sequencer_settings);
      for (u32 i = 0; i < voters && group == first_group; ++i)
        add(Role::voter, "voter", i, i + shape.reference_voters >= voters ? "engine = \"reference\"\n" : "");
      for (u32 i = 0; i < shape.standbys && !shape.chain; ++i) add(Role::standby, "seq", i + 1, "");
      for (u32 i = 0; i < shape.observers && group == first_group; ++i)
        add(Role::observer, "observer", i, "");
      for (u32 i = 0; i < shape.data_nodes; ++i) add(Role::data, "data", i, "");
    }
  }
  home = {};
  group = first_group;
  if (shape.gateways > 0) {
    add(Role::gateway, "gateway", 0,
        fmt::format("gateway.http = \"{}\"\ngateway.fix = \"{}\"\n{}", free_address(ports).text(),
                    free_address(ports).text(), shape.gateway_settings));
  }
  std::vector<Address> http;
  for (const auto& [node, own_settings] : std::views::zip(genesis.nodes, settings)) {
    const std::string quic = shape.chain && node.role == Role::voter
                                 ? fmt::format("quic = \"{}\"\n", free_address(ports).text())
                                 : "";
    const std::string text = fmt::format(
        "name = \"{}\"\ngenesis = \"../genesis.toml\"\n{}{}\n[listen]\nhttp = "
        "\"{}\"\n{}\n[storage]\nkeep_log_hours = 0\nkeep_log_mb = {}\n{}",
        node.name.view(), shape.settings, own_settings, http.emplace_back(free_address(ports)).text(), quic,
        node.role == Role::gateway ? 0 : 1024, addresses);
    replace_file(node_file(node.name, "node.toml"), bytes_of(text), Readers::anyone);
  }
  if (shape.chain) create_bridges(genesis, http, free_address(ports));
  if (shape.chain && shape.archive) fs::create_directories(archive_directory());
  genesis.epoch_origin = clock_now() + seconds(2);  // the first epoch has time for the nodes to start
  Endorsements endorsements;
  for (const Seat seat : chain::all_seats()) {
    if (shape.chain) endorsements[seat.value] = endorse(genesis, seat, operator_key(seat));
  }
  // Last, because its presence says that the rest is there.
  create_file(genesis_file(), bytes_of(genesis_text(genesis, endorsements)), Readers::anyone);
}

void DevnetLayout::create_bridges(const Genesis& genesis, std::span<const Address> http,
                                  Address ethereum) const {
  fs::create_directories(ethereum_file(""));
  replace_file(ethereum_file("anvil.toml"), bytes_of(fmt::format("listen = \"{}\"\n", ethereum.text())),
               Readers::anyone);
  for (const Seat seat : chain::all_seats()) {
    std::vector<std::string> voters;
    for (const auto& [node, address] : std::views::zip(genesis.nodes, http)) {
      if (node.role == Role::voter && node.seat == seat) voters.push_back(address.text());
    }
    const std::string text = fmt::format(R"(genesis = "../genesis.toml"
passphrase_file = "../passphrase"
nodes = {}
ethereum = "{}"
bridge_key = "bridge.key"
guardian_key = "guardian.key"
relayer_key = "relayer.key"
poll_ms = 200
)",
                                         voters, ethereum.text());
    replace_file(bridge_file(seat, "bridge.toml"), bytes_of(text), Readers::anyone);
  }
}

// Edits the addresses in place, which keeps whatever else the user has changed.
void DevnetLayout::move_taken_ports() const {
  const std::vector<NodeConfig> nodes = configs();
  std::set<u16> ports;
  std::vector<std::pair<Address, u32>> taken;
  for (const NodeConfig& node : nodes) {
    // Fails if the node is still running, and so is itself what holds its ports.
    const DirectoryDisk unused(node.data, DirectoryDisk::Access::owner);
    const GatewayConfig gateway = node.gateway.value_or(GatewayConfig{});
    for (const Address& address : {node.listen.peer, node.listen.second, node.listen.orders, node.http,
                                   node.quic, gateway.http, gateway.fix}) {
      const u32 count = address == node.listen.orders ? node.lanes.count : 1;
      for (u32 i = 0; i < count; ++i) ports.insert(static_cast<u16>(address.port + i));
      if (address.known() && !are_free(address, count)) taken.emplace_back(address, count);
    }
  }
  std::vector<fs::path> files(std::from_range, nodes | std::views::transform(&NodeConfig::file));
  if (nodes.front().genesis.chain) {
    ports.insert(ethereum().port);
    if (!are_free(ethereum(), 1)) taken.emplace_back(ethereum(), 1);
    files.push_back(ethereum_file("anvil.toml"));
    for (const Seat seat : chain::all_seats()) files.push_back(bridge_file(seat, "bridge.toml"));
  }
  for (const auto& [address, count] : taken) {
    const Address replacement = free_address(ports, count);
    for (const fs::path& file : files) {
      std::string text(std::istreambuf_iterator(std::ifstream(file).rdbuf()), {});
      boost::replace_all(text, '"' + address.text() + '"', '"' + replacement.text() + '"');
      replace_file(file, bytes_of(text), Readers::anyone);
    }
  }
}

}  // namespace sunbook
