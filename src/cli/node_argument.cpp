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
  if (role != Role::voter) std::tie(node.vote_key, node.possession) = std::tuple<VoteKey, VoteSignature>();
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

NodeId node_named(const Venue& venue, const std::string& name) {
  const std::vector<NodeId> all = venue.all_nodes();
  const auto node = std::ranges::find(all, name, [&](NodeId one) { return venue.name_of(one); });
  if (node == all.end()) throw InputError(fmt::format("there is no node {:?}", name));
  return *node;
}

PublicKey signing_key_argument(std::string_view what, const std::string& text) {
  const auto key = array_from_hex<PublicKey>(text);
  if (key && !is_signing_key(*key)) throw InputError(fmt::format("{} is not an Ed25519 public key", what));
  return key ? *key : read_public_keys(text).signing_key;
}

void add_enrolment_options(Arguments command, EnrolmentOptions& options) {
  command.required("node", options.node, "HOME/NAME=FILE.pub, or HOME/NAME@GROUP=FILE.pub for a later group");
  command.choice("--role", options.role, {"voter", "sequencer", "standby", "observer", "data", "gateway"},
                 "What it does. A voter, a sequencer or a standby only follows until a crew lists it");
  command.text("--peer", options.peer, "Where other nodes reach it");
  command.text("--second", options.second, "Where other homes reach it by the second path");
  command.text("--orders", options.orders,
               "Where clients reach a sequencer, a standby, a data node or a chain's voter");
}

Enrolment enrolment_argument(const EnrolmentOptions& options, const Genesis& genesis, u64 group) {
  const Role role = enum_named<Role>(options.role).value();
  const auto address = [](std::string_view option, const std::string& text, bool needed) {
    const auto parsed = Address::parse(text);
    if ((needed || !text.empty()) && (!parsed || parsed->port == 0))
      throw InputError(fmt::format("{} must be an IP address and a port, such as 10.0.0.7:9000", option));
    return parsed.value_or(Address{});
  };
  if (!has_client_port(genesis, role) && !options.orders.empty())
    throw InputError("--orders is for a sequencer, a standby or a data node, or a chain's voter");
  NodeArgument node = node_argument(options.node, role);
  if (group != max_groups) {
    if (options.node.substr(0, options.node.find('=')).contains('@') || !hears_clients(role))
      throw InputError("--group is for a sequencer, a standby or a data node that has no @GROUP");
    node.node.group = {static_cast<u16>(group)};
  }
  return {.node = node.in(genesis),
          .addresses = {.peer = address("--peer", options.peer, true),
                        .second = address("--second", options.second, false),
                        .orders = address("--orders", options.orders, has_client_port(genesis, role))}};
}

}  // namespace sunbook
