#pragma once

#include "runtime/run_node.hpp"

namespace sunbook {

// The gateway of a node with that role. It reads the node's replay, and sends orders as any client does.
std::unique_ptr<Companion> make_gateway(const NodeConfig& config);

}  // namespace sunbook
