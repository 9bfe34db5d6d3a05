#include "protocol/genesis.hpp"

#include <fmt/format.h>

#include <boost/pfr/core_name.hpp>
#include <set>

namespace sunbook {
namespace {

std::optional<std::string> find_fault(const Limits& limits) {
  constexpr auto names = boost::pfr::names_as_array<Limits>();
  using Values = std::array<u32, names.size()>;
  const auto values = std::bit_cast<Values>(limits);
  const auto highest = std::bit_cast<Values>(highest_limits);
  for (size_t i = 0; i < names.size(); ++i) {
    if (values[i] == 0 || values[i] > highest[i]) {
      return fmt::format("limits.{} must be from 1 to {}", names[i], highest[i]);
    }
  }
  if (!std::has_single_bit(limits.sessions)) return "limits.sessions must be a power of two";
  return std::nullopt;
}

}  // namespace

std::vector<NodeId> Genesis::all_nodes() const {
  std::vector<NodeId> found;
  found.reserve(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) found.push_back({static_cast<u8>(i)});
  return found;
}

std::vector<NodeId> Genesis::nodes_with(Role role) const {
  std::vector<NodeId> found = all_nodes();
  std::erase_if(found, [&](NodeId node) { return !has_role(node, role); });
  return found;
}

std::vector<NodeId> Genesis::sequencing_nodes() const {
  std::vector<NodeId> found = all_nodes();
  std::erase_if(found, [&](NodeId node) { return !can_sequence(node); });
  return found;
}

std::optional<std::string> find_fault(const Genesis& genesis) {
  if (genesis.version != genesis_version) return fmt::format("version must be {}", genesis_version);
  if (genesis.nodes.size() > max_nodes) return fmt::format("nodes must be no more than {}", max_nodes);
  if (genesis.nodes_with(Role::sequencer).size() != 1 || genesis.nodes_with(Role::voter).empty())
    return "nodes must include one sequencer and at least one voter";
  std::set<Name> names;
  std::set<PublicKey> keys;
  for (const NodeIdentity& node : genesis.nodes) {
    if (!names.insert(node.name).second) return "nodes must differ in name";
    if (node.signing_key == genesis.admin_key) return "admin_key must not be a node's key";
    if (!keys.insert(node.signing_key).second) return "nodes must differ in signing_key";
    if (!shared_secret(Secret{}, node.exchange_key)) return "nodes has an exchange_key that cannot be used";
  }
  return find_fault(genesis.limits);
}

NodeKeys NodeKeys::from(const Secret& secret, const SignatureScheme& scheme) {
  return {.signing = scheme.key_from(secret), .exchange = derive("sunbook v1 exchange key", {secret})};
}

NodeIdentity NodeKeys::identity(const Name& name, Role role) const {
  return {.name = name,
          .role = role,
          .signing_key = signing.public_key,
          .exchange_key = exchange_public_key(exchange)};
}

Venue::Venue(Genesis genesis, const SignatureScheme& scheme)
    : genesis_(std::move(genesis)), id_(derive("sunbook v1 genesis", {encode(genesis_)})), scheme_(&scheme) {
  for (const NodeIdentity& node : genesis_.nodes) verifiers_.push_back(scheme.verifier_for(node.signing_key));
}

}  // namespace sunbook
