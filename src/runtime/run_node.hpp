#pragma once

#include "node/config.hpp"

namespace sunbook {

// Runs a node on real sockets, files and threads until a stop signal comes. Throws what stopped it otherwise.
void run_node(const NodeConfig& config);

}  // namespace sunbook
