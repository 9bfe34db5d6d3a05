#include "cli/node_argument.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "node/venue_files.hpp"

namespace sunbook {

NodeArgument node_argument(const std::string& text, Role role) {
  const size_t equals = text.find('=');
  const size_t at = std::min(text.find('@'), equals);
  const std::string place = text.substr(0, at);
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
  if (at != equals) {
    const std::string number = text.substr(at + 1, equals - at - 1);
    if (!hears_clients(role))
      throw InputError(fmt::format("a {} follows every group, and takes no @GROUP", name_of(role)));
    node.group = {static_cast<u16>(number.size() == 1 ? number[0] - '0' : -1)};
    if (node.group.value >= max_groups)
      throw InputError(fmt::format("a group is a number from 0 to {}, not {:?}", max_groups - 1, number));
  }
  return {.home = home, .node = node};
}

NodeIdentity NodeArgument::in(const Genesis& genesis) const {
  if (home.empty() && genesis.homes.size() > 1)
    throw InputError(fmt::format("with several homes, {0} needs one: HOME/{0}=FILE.pub", node.name.view()));
  if (node.group.value >= genesis.group_count)
    throw InputError(fmt::format("{} is for group {}, which has no sequencer in the genesis",
                                 node.name.view(), node.group.value));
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
