// The list of machines from which `sunbook genesis` takes its nodes, and the files that it writes for them.
#pragma once

#include <filesystem>
#include <map>

#include "core/address.hpp"
#include "protocol/genesis.hpp"

namespace sunbook {

struct HostedNode {
  std::string name;
  Role role{};
  std::string home;  // may be empty
  PublicKey key{};
  std::string argument;  // as `--voter` and the like take it
  Address first;         // its lowest port
  Address second;        // on the second path, if there is one
};

// Throws InputError, which names the node.
std::vector<HostedNode> read_hosts(const std::filesystem::path& file, bool is_chain);

// Each node's configuration and Prometheus's list of them, by their paths from the genesis's directory.
std::map<std::filesystem::path, std::string> files_for(const Genesis& genesis,
                                                       const std::string& genesis_name,
                                                       std::span<const HostedNode> nodes);

}  // namespace sunbook
