#include "node/node.hpp"

#include <fmt/format.h>

namespace sunbook {
namespace {

u64 draw(const Secret& entropy, std::string_view use) {
  return load<u64>(keyed_hash(entropy, {bytes_of(use)}).data());
}

Membership membership_of(const NodeConfig& config, const Venue& venue, const NodeKeys& keys) {
  const NodeIdentity& listed = config.identity();
  if (encode(keys.identity(listed.name, listed.role)) != encode(listed)) {
    throw InputError(fmt::format("{}: this is not the key that the genesis lists for {}",
                                 config.key_file.string(), listed.name.view()));
  }
  Membership membership{.venue = venue, .self = config.self, .keys = keys};
  for (const NodeConfig::Addresses& node : config.nodes) membership.addresses.push_back(node.peer);
  return membership;
}

Archive open_archive(Disk& disk, const Venue& venue, const LogStore::Options& options) {
  Archive archive(disk, venue.id(), options);
  archive.log.sync();
  return archive;
}

}  // namespace

Node::Node(const NodeConfig& config, const Venue& venue, const NodeKeys& keys, const Secret& entropy,
           const NodePorts& ports)
    : shared_{.config = config,
              .membership = membership_of(config, venue, keys),
              .run = draw(entropy, "run"),
              .log_mail = ports.log_mail,
              .state_mail = ports.state_mail,
              .trade_mail = ports.trade_mail},
      archive_(
          open_archive(ports.disk, venue,
                       {.segment_size = config.storage.segment_bytes, .salt_seed = draw(entropy, "salts")})),
      trade_(shared_, ports.trade_to_peers, ports.trade_to_clients),
      state_(shared_, replica_options(config, draw(entropy, "hash seed")), archive_, trade_),
      log_(shared_, archive_.log, ports.log_to_peers, state_, trade_) {}

}  // namespace sunbook
