#include "cli/node_argument.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "node/venue_files.hpp"

namespace sunbook {

NodeArgument node_argument(const std::string& text, Role role) {
  const size_t equals = text.find('=');
  const std::string place = text.substr(0, equals);
  const size_t slash = place.find('/');
  const std::string home = slash == std::string::npos ? "" : place.substr(0, slash);
  const auto name = plain_name(place.substr(slash + 1));
  if (equals == std::string::npos || !name || (slash != std::string::npos && !plain_name(home))) {
    throw InputError(fmt::format(
        "a {} must be NAME=FILE.pub or HOME/NAME=FILE.pub, with names of letters, digits and hyphens",
        name_of(role)));
  }
  NodeIdentity node = read_public_keys(text.substr(equals + 1));
  node.name = *name;
  node.role = role;
  return {.home = home, .node = node};
}

NodeIdentity NodeArgument::in(const Genesis& genesis) const {
  if (home.empty() && genesis.homes.size() > 1)
    throw InputError(fmt::format("with several homes, {0} needs one: HOME/{0}=FILE.pub", node.name.view()));
  NodeIdentity placed = node;
  if (!home.empty()) placed.home = home_argument(genesis, home);
  return placed;
}

HomeId home_argument(const Genesis& genesis, const std::string& text) {
  const auto home = genesis.find_home(text);
  if (!home) {
    throw InputError(fmt::format("there is no home {:?}; the homes are {}", text,
                                 fmt::join(genesis.homes | std::views::transform(&Name::view), ", ")));
  }
  return *home;
}

}  // namespace sunbook
