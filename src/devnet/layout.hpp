#pragma once

#include <filesystem>

#include "node/config.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

// What a new devnet is made of. One that exists keeps what it has.
struct DevnetShape {
  bool chain = false;  // five operators, each with a voter and a sequencer in place of those below
  Protocol protocol{};
  std::optional<SumeragiParameters> parameters;  // in place of a devnet's usual
  u32 homes = 1;
  u32 epoch_seconds = usual_epoch_seconds;
  u32 groups = 1;
  u32 voters = 4;            // these are for each home
  u32 reference_voters = 0;  // the last of them
  u32 standbys = 1;          // of each group
  u32 observers = 0;
  u32 data_nodes = 0;              // of each group
  u32 gateways = 0;                // 0 or 1, in the first home, for group 0
  u32 lanes = 1;                   // of each node that can sequence
  bool archive = false;            // of a chain's public log
  std::string settings;            // top-level TOML lines for every node
  std::string sequencer_settings;  // and more for the sequencer
  std::string gateway_settings;    // and for the gateway
};

// What a devnet adds to each datagram between two of its homes, one way.
Duration devnet_wan_delay(HomeId from, HomeId to);

// The files of a devnet.
class DevnetLayout {
 public:
  explicit DevnetLayout(const std::filesystem::path& directory);

  [[nodiscard]] const std::filesystem::path& directory() const { return directory_; }
  [[nodiscard]] std::filesystem::path genesis_file() const { return directory_ / "genesis.toml"; }
  [[nodiscard]] std::filesystem::path manifest_file() const { return directory_ / "devnet.json"; }
  [[nodiscard]] std::filesystem::path node_file(const Name& node, std::string_view file) const {
    return directory_ / node.view() / file;
  }

  // These two are a chain's. The passphrase opens all its key files.
  [[nodiscard]] std::filesystem::path passphrase_file() const { return directory_ / "passphrase"; }
  [[nodiscard]] std::filesystem::path operator_key_file(Seat seat) const;

  [[nodiscard]] std::filesystem::path bridge_file(Seat seat, std::string_view file) const;
  [[nodiscard]] std::filesystem::path ethereum_file(std::string_view file) const {
    return directory_ / "ethereum" / file;
  }
  [[nodiscard]] std::filesystem::path archive_directory() const { return directory_ / "archive"; }

  // Makes whatever is missing, and moves the nodes to other ports if theirs are taken.
  void prepare(const DevnetShape& shape) const;

  // These throw InputError if there is no devnet.
  [[nodiscard]] Genesis genesis() const;
  [[nodiscard]] std::vector<NodeConfig> configs() const;
  [[nodiscard]] std::vector<Url> urls() const;
  [[nodiscard]] std::optional<GatewayConfig> gateway() const;
  // Throws InputError if it has no gateway, too.
  [[nodiscard]] Url gateway_url() const;
  [[nodiscard]] NodeClient client(Duration patience) const;
  [[nodiscard]] SigningKey admin_key() const;
  [[nodiscard]] SigningKey operator_key(Seat seat) const;
  [[nodiscard]] SigningKey owner_key(std::string_view account) const;
  // Every key of the devnet's accounts derives from this.
  [[nodiscard]] Secret wallet_secret() const;
  [[nodiscard]] Address ethereum() const;
  // The secp256k1 key that holds an account's tokens on Ethereum, and is its exit.
  [[nodiscard]] Secret payer_key(const PublicKey& owner) const;
  // It deploys the contracts, and pays for the devnet's own deposits.
  [[nodiscard]] Secret faucet_key() const { return payer_key({}); }

 private:
  void create(const DevnetShape& shape) const;
  [[nodiscard]] Genesis begin_genesis(const DevnetShape& shape) const;
  [[nodiscard]] Secret key_at(const std::filesystem::path& file) const;
  void create_bridges(const Genesis& genesis, std::span<const Address> http, Address ethereum) const;
  void move_taken_ports() const;

  std::filesystem::path directory_;
  mutable std::optional<Secret> wallet_secret_;  // since a chain's is slow to open
};

}  // namespace sunbook
