#pragma once

#include <filesystem>

#include "core/address.hpp"
#include "protocol/genesis.hpp"
#include "replication/timing.hpp"

namespace sunbook {

struct StorageConfig {
  u64 segment_bytes = u64{16} << 20U;
  u64 snapshot_bytes = u64{64} << 20U;  // of log between snapshots
  u64 keep_log_bytes = u64{16} << 30U;
};

// Nothing here can change a response.
struct NodeConfig {
  struct Addresses {
    Address peer;
    Address orders;  // a sequencer's
  };

  std::filesystem::path file;
  Genesis genesis;
  NodeId self;
  std::string home = "TYO";
  std::filesystem::path key_file;
  std::filesystem::path data;
  std::vector<Addresses> nodes;  // as others reach them
  Addresses listen;
  Address http;
  Timing timing;
  StorageConfig storage;
  u32 history_records = 1U << 22U;
  bool busy_poll = false;
  std::optional<u32> cpu;

  [[nodiscard]] const NodeIdentity& identity() const { return genesis.nodes[self.value]; }
};

// Throws InputError.
NodeConfig read_config(const std::filesystem::path& file);

}  // namespace sunbook
