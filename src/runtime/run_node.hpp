#pragma once

#include "node/config.hpp"
#include "replica/witness.hpp"

namespace sunbook {

class Node;

// What runs in a node's process beside its own parts.
class Companion : public Interface {
 public:
  // Once the data directory is the process's own, and before the log is replayed.
  virtual Witness& open(const Venue& venue) = 0;
  virtual void serve(Node& node) = 0;
  [[nodiscard]] virtual bool has_failed() const = 0;
  // Before the node goes. Throws what it has failed with.
  virtual void stop() = 0;
};

// Runs a node on real sockets, files and threads until a stop signal comes. Throws what stopped it otherwise.
// `censors` is for tests of the forced path: a sequencer ignores the forced packets of the sessions it names.
void run_node(const NodeConfig& config, Companion* companion = nullptr,
              const std::function<bool(SessionId)>& censors = {});

}  // namespace sunbook
