#pragma once

#include <filesystem>

#include "node/config.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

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

  // Makes whatever is missing, and moves the nodes to other ports if theirs are taken. A new sequencer's
  // configuration gets `sequencer_settings` too.
  void prepare(std::string_view sequencer_settings) const;

  // These throw InputError if there is no devnet.
  [[nodiscard]] std::vector<NodeConfig> configs() const;
  [[nodiscard]] std::vector<Url> urls() const;
  [[nodiscard]] NodeClient client(Duration patience) const;
  [[nodiscard]] SigningKey admin_key() const;
  // Every key of the devnet's accounts derives from this.
  [[nodiscard]] Secret wallet_secret() const;

 private:
  void create(std::string_view sequencer_settings) const;
  void move_taken_ports() const;
  [[nodiscard]] Genesis genesis() const;

  std::filesystem::path directory_;
};

}  // namespace sunbook
