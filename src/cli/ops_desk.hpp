// What `ops` and `stake` share: asking one node, and showing its answer.
#pragma once

#include "cli/commands.hpp"
#include "node/views.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

struct OpsTarget {
  std::string directory{default_devnet};
  std::string node;
  std::string url;
  u64 timeout = 30;
  bool json = false;
};

// With the options that each of these commands has. `target` must outlive the run.
Arguments add_ops_command(Arguments parent, const std::string& name, const std::string& about,
                          const std::string& example, OpsTarget& target,
                          std::function<void(NodeClient&)> run);

// As JSON, or as a line for each value, under dotted keys, and a table for each list of objects.
void print_tree(const nlohmann::ordered_json& view, bool json);

// Posts it until it is final. Throws Failure if it is refused, or takes too long.
void settle_filing(NodeClient& node, const OpsTarget& target, const std::string& route,
                   const nlohmann::ordered_json& body);

}  // namespace sunbook
