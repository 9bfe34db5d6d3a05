#include "sim/world.hpp"

#include <fmt/format.h>

namespace sunbook::sim {
namespace {

Genesis genesis_of(const Shape& shape) {
  Genesis genesis{.name = *Name::from("sim"),
                  .time = shape.start,
                  .admin_key = key_of(admin, *shape.scheme).public_key,
                  .limits = shape.limits};
  for (const auto& [role, count] :
       {std::pair{Role::sequencer, 1U}, std::pair{Role::voter, shape.voters},
        std::pair{Role::standby, shape.standbys}, std::pair{Role::observer, shape.observers}}) {
    for (u32 i = 0; i < count; ++i) {
      const NodeKeys keys = keys_of({static_cast<u8>(genesis.nodes.size())}, *shape.scheme);
      genesis.nodes.push_back(keys.identity(*Name::from(fmt::format("{}-{}", name_of(role), i)), role));
    }
  }
  return genesis;
}

}  // namespace

World::World(u64 seed, const Shape& world_shape)
    : Ground(seed, world_shape.start), shape(world_shape), venue(genesis_of(shape), *shape.scheme) {
  NodeConfig config{
      .genesis = venue.genesis(), .timing = shape.timing, .storage = shape.storage, .prefault = false};
  for (const NodeId node : venue.genesis().all_nodes()) {
    config.nodes.push_back({.peer = Address::loopback(static_cast<u16>(1000 + node.value)),
                            .orders = Address::loopback(static_cast<u16>(2000 + node.value))});
  }
  for (const NodeId node : venue.genesis().all_nodes()) {
    config.self = node;
    config.listen = config.nodes[node.value];
    hosts.emplace_back(*this, venue, config, keys_of(node, *shape.scheme));
  }
}

Host& World::add_twin(const Host& original) {
  Host& twin = hosts.emplace_back(*this, venue, original.config, original.keys);
  twin.disk.copy_from(original.disk);
  return twin;
}

void World::run_until(std::string_view what, const std::function<bool()>& done) {
  for (const Time end = scheduler.now() + seconds(60); !done(); scheduler.run_for(micros(250))) {
    if (scheduler.now() > end) throw Violation(fmt::format("no progress: {}", what));
  }
}

Transaction World::next_transaction(AccountId signer, const Action& action) {
  return make_transaction(venue, key_of(signer, *shape.scheme), signer, ++nonces_[{signer, group_of(action)}],
                          action);
}

void World::post(Host& host, const std::vector<Transaction>& transactions, HttpReply reply) {
  serve_http(
      *host.node,
      {.method = "POST", .target = "/v1/transactions", .body = std::string(text_of(encode(transactions)))},
      std::move(reply));
}

SessionSetup World::session_setup(SessionId id, const Secret& secret) const {
  std::vector<Address> addresses;
  for (const NodeConfig::Addresses& node : hosts.front().config.nodes) addresses.push_back(node.orders);
  return {.id = id,
          .sequencers = sequencer_contacts(venue.genesis(), addresses, secret, {}),
          .first_record = RecordSeq{1}};
}

std::vector<Host*> World::hosts_where(const std::function<bool(const Host&)>& test) {
  std::vector<Host*> found;
  for (Host& host : hosts) {
    if (test(host)) found.push_back(&host);
  }
  return found;
}

std::vector<Host*> World::voters() {
  return hosts_where([](const Host& host) { return host.config.identity().role == Role::voter; });
}

Host* World::sequencer() {
  const std::vector<Host*> leaders = hosts_where(&Host::leading);
  const auto tenure = [](const Host* host) { return host->node->trade().sequencer()->tip().term.tenure; };
  return leaders.empty() ? nullptr : std::ranges::max(leaders, {}, tenure);
}

}  // namespace sunbook::sim
