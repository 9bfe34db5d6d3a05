#pragma once

#include <filesystem>

#include "consensus/sumeragi/settings.hpp"
#include "core/address.hpp"
#include "protocol/timing.hpp"
#include "protocol/venue.hpp"
#include "replica/machine.hpp"

namespace sunbook {

struct StorageConfig {
  u64 segment_bytes = u64{16} << 20U;
  u64 snapshot_bytes = u64{64} << 20U;  // of log between snapshots
  u64 keep_log_bytes = u64{16} << 30U;
  Duration keep_log_time;              // whatever its size
  u64 journal_bytes = u64{16} << 20U;  // of each of a voter's two files
  u64 page_bytes = 4096;
  u64 snapshot_gap = 50'000;  // commits behind a peer's snapshot, past which the log is not fetched

  [[nodiscard]] bool keeps_whole_log() const { return keep_log_bytes == ~u64{0}; }
};

struct XdpConfig {
  std::string device;
  u32 first_queue = 0;  // lane n has the queue n after it
};

struct GatewayConfig {
  Address http;
  Address fix;  // blank for none
  GroupId group;
  std::filesystem::path certificate;  // with the key, both empty for no TLS
  std::filesystem::path private_key;
  u32 connections = 4096;
  u32 connections_per_address = 512;
  u32 address_rate = 200;  // requests a second that no key has signed
  u32 key_rate = 2000;
};

// Nothing here can change a response.
struct NodeConfig {
  std::filesystem::path file;
  Genesis genesis;
  NodeId self;
  NodeIdentity identity;  // without its keys if it is not in the genesis
  std::filesystem::path key_file;
  std::filesystem::path passphrase_file;  // may be empty
  std::filesystem::path data;
  std::vector<NodeAddresses> nodes;  // of the genesis's, as others reach them
  NodeAddresses own;                 // likewise
  NodeAddresses listen;
  Address http;
  Address quic;  // for a chain's items; blank for none
  Timing timing;
  sumeragi::Tuning tuning;
  std::array<Duration, max_homes> wan_delays{};  // added to what goes to each home, for a test venue
  StorageConfig storage;
  EngineKind engine = EngineKind::fast;
  bool prefault = true;
  bool busy_poll = false;
  std::vector<u32> cpus;  // of the trading threads
  LaneMap lanes;
  u32 lane_packets = most_lane_packets;
  u32 replay_lanes = 1;
  std::vector<u32> replay_cpus;
  std::optional<XdpConfig> xdp;
  std::optional<GatewayConfig> gateway;

  [[nodiscard]] std::string_view home() const { return genesis.name_of(identity.home); }
};

// Throws InputError.
NodeConfig read_config(const std::filesystem::path& file);

}  // namespace sunbook
