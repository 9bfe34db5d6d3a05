#include "devnet/layout.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <fstream>
#include <ranges>
#include <set>

#include <boost/algorithm/string/case_conv.hpp>
#include "devnet/listings.hpp"
#include "node/venue_files.hpp"
#include "runtime/clock.hpp"
#include "runtime/files.hpp"
#include "runtime/udp.hpp"

namespace sunbook {
namespace {

namespace fs = std::filesystem;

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

constexpr std::array home_names{"TYO", "LDN", "NYC"};

bool is_free(Address address, u32 ports) {
  try {
    for (; ports > 1; --ports, ++address.port) const UdpSocket udp(address);
    const UdpSocket udp(address);
    const HttpServer tcp(address);
    return true;
  } catch (const Failure&) {
    return false;
  }
}

// Below the range from which the system gives ports to clients, or one could take it while a node is down.
Address free_address(std::set<u16>& chosen, u32 ports = 1) {
  for (int tries = 0; tries < 1000; ++tries) {
    const Address address = Address::loopback(static_cast<u16>(10'000 + random_u64() % 22'000));
    const auto next = chosen.lower_bound(address.port);
    if ((next != chosen.end() && *next < address.port + ports) || !is_free(address, ports)) continue;
    chosen.insert_range(std::views::iota(address.port, static_cast<u16>(address.port + ports)));
    return address;
  }
  throw Failure("cannot find a free port on 127.0.0.1");
}

}  // namespace

Duration devnet_wan_delay(HomeId from, HomeId to) {
  constexpr std::array by_sum{millis(110), millis(80), millis(35)};
  return from == to ? Duration{} : by_sum.at(from.value + to.value - 1U);
}

DevnetLayout::DevnetLayout(const fs::path& directory)
    : directory_(fs::weakly_canonical(fs::absolute(directory))) {}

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
                  .group_count = static_cast<u16>(shape.groups)};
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
    founding.operators[seat.value] = {.name = *Name::from(file.stem().string()),
                                      .identity = ed25519().key_from(key_at(file)).public_key};
  }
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
  for (const auto& [node, own_settings] : std::views::zip(genesis.nodes, settings)) {
    const std::string quic = shape.chain && node.role == Role::voter
                                 ? fmt::format("quic = \"{}\"\n", free_address(ports).text())
                                 : "";
    const std::string text = fmt::format(
        "name = \"{}\"\ngenesis = \"../genesis.toml\"\n{}{}\n[listen]\nhttp = "
        "\"{}\"\n{}\n[storage]\nkeep_log_mb = {}\n{}",
        node.name.view(), shape.settings, own_settings, free_address(ports).text(), quic,
        node.role == Role::gateway ? 0 : 1024, addresses);
    replace_file(node_file(node.name, "node.toml"), bytes_of(text), Readers::anyone);
  }
  genesis.epoch_origin = clock_now() + seconds(2);  // the first epoch has time for the nodes to start
  Endorsements endorsements;
  for (const Seat seat : chain::all_seats()) {
    if (shape.chain) endorsements[seat.value] = endorse(genesis, seat, operator_key(seat));
  }
  // Last, because its presence says that the rest is there.
  create_file(genesis_file(), bytes_of(genesis_text(genesis, endorsements)), Readers::anyone);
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
      if (address.known() && !is_free(address, count)) taken.emplace_back(address, count);
    }
  }
  for (const auto& [address, count] : taken) {
    const Address replacement = free_address(ports, count);
    for (const NodeConfig& node : nodes) {
      const fs::path file = node_file(node.identity.name, "node.toml");
      std::string text(std::istreambuf_iterator(std::ifstream(file).rdbuf()), {});
      boost::replace_all(text, '"' + address.text() + '"', '"' + replacement.text() + '"');
      replace_file(file, bytes_of(text), Readers::anyone);
    }
  }
}

Genesis DevnetLayout::genesis() const {
  if (!fs::exists(genesis_file())) {
    throw InputError(
        fmt::format("{0} holds no devnet; start one with: sunbook devnet --dir {0}", directory_.string()));
  }
  return read_genesis(genesis_file());
}

std::vector<NodeConfig> DevnetLayout::configs() const {
  std::vector<NodeConfig> configs;
  for (const NodeIdentity& node : genesis().nodes)
    configs.push_back(read_config(node_file(node.name, "node.toml")));
  return configs;
}

std::vector<Url> DevnetLayout::urls() const {
  std::vector<Url> urls;
  for (const NodeConfig& config : configs()) urls.push_back(Url::parse(config.http.text()).value());
  return urls;
}

std::optional<GatewayConfig> DevnetLayout::gateway() const {
  for (const NodeConfig& config : configs()) {
    if (config.gateway) return config.gateway;
  }
  return std::nullopt;
}

Url DevnetLayout::gateway_url() const {
  const auto config = gateway();
  if (!config) throw InputError(fmt::format("the devnet in {} has no gateway", directory_.string()));
  Url url = Url::parse(config->http.text()).value();
  url.tls = !config->certificate.empty();
  return url;
}

NodeClient DevnetLayout::client(Duration patience) const {
  // Nodes may be restarting, but if the devnet is not running either, there is nothing to wait for.
  std::vector<Url> nodes = urls();
  const auto answers = [](const Url& url) {
    return http_call(url, {.method = "GET", .target = "/v1/status"}, seconds(2)).has_value();
  };
  if (!fs::exists(manifest_file()) && std::ranges::none_of(nodes, answers)) {
    throw Failure(fmt::format("the devnet is not running; start it with: sunbook devnet --dir {}",
                              directory_.string()));
  }
  return NodeClient(std::move(nodes), patience, Venue(genesis()).id());
}

SigningKey DevnetLayout::admin_key() const {
  if (fs::exists(operator_key_file({})))
    throw InputError(fmt::format("the devnet in {} is a chain, which has no admin", directory_.string()));
  return ed25519().key_from(read_secret(directory_ / "admin.key"));
}

fs::path DevnetLayout::operator_key_file(Seat seat) const {
  return directory_ / fmt::format("operator-{}.key", seat.value);
}

SigningKey DevnetLayout::operator_key(Seat seat) const {
  return ed25519().key_from(read_secret(operator_key_file(seat), passphrase_file()));
}

Secret DevnetLayout::wallet_secret() const {
  return read_secret(directory_ / "wallet.key", passphrase_file());
}

}  // namespace sunbook
