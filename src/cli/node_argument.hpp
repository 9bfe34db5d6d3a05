#pragma once

#include "protocol/genesis.hpp"

namespace sunbook {

// A node as it is typed: [HOME/]NAME[@GROUP]=FILE.pub. Both calls throw InputError.
struct NodeArgument {
  std::string home;
  NodeIdentity node;

  [[nodiscard]] NodeIdentity in(const Genesis& genesis) const;
};

NodeArgument node_argument(const std::string& text, Role role);
HomeId home_argument(const Genesis& genesis, const std::string& text);

}  // namespace sunbook
