#include "devnet/layout.hpp"

#include <fmt/format.h>

#include "node/settings.hpp"
#include "node/venue_files.hpp"

namespace sunbook {

namespace fs = std::filesystem;

DevnetLayout::DevnetLayout(const fs::path& directory)
    : directory_(fs::weakly_canonical(fs::absolute(directory))) {}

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
  if (!wallet_secret_) wallet_secret_ = read_secret(directory_ / "wallet.key", passphrase_file());
  return *wallet_secret_;
}

SigningKey DevnetLayout::owner_key(std::string_view account) const {
  for (const Seat seat : chain::all_seats()) {
    if (operator_key_file(seat).stem() == account && fs::exists(operator_key_file(seat)))
      return operator_key(seat);
  }
  return ed25519().key_from(derive("sunbook v1 devnet owner", {wallet_secret(), bytes_of(account)}));
}

Secret DevnetLayout::payer_key(const PublicKey& owner) const {
  return derive("sunbook v1 devnet payer", {wallet_secret(), owner});
}

fs::path DevnetLayout::bridge_file(Seat seat, std::string_view file) const {
  return directory_ / fmt::format("bridge-{}", seat.value) / file;
}

Address DevnetLayout::ethereum() const { return Settings(ethereum_file("anvil.toml")).address("listen"); }

}  // namespace sunbook
