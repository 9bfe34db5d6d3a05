// The configuration of an operator's bridge process.
#pragma once

#include <filesystem>
#include "ethereum/sender.hpp"
#include "protocol/genesis.hpp"

namespace sunbook::bridge {

// It does the duties for which it has keys. A second bridge or guardian key is for a rotation.
struct Config {
  Genesis genesis;
  std::vector<Url> nodes;
  std::vector<ethereum::Provider> providers;
  std::vector<Secret> bridge_keys;
  std::vector<Secret> guardian_keys;
  std::vector<Secret> relayer_keys;  // one at most
  Duration poll;
  ethereum::Sender::Options sending;
};

// Throws InputError.
Config read_config(const std::filesystem::path& file);

}  // namespace sunbook::bridge
