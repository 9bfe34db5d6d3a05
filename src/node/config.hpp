#pragma once

#include <filesystem>

#include "core/address.hpp"
#include "protocol/genesis.hpp"
#include "protocol/timing.hpp"
#include "replica/machine.hpp"

namespace sunbook {

struct StorageConfig {
  u64 segment_bytes = u64{16} << 20U;
  u64 snapshot_bytes = u64{64} << 20U;  // of log between snapshots
  u64 keep_log_bytes = u64{16} << 30U;
  u64 journal_bytes = u64{16} << 20U;  // of each of a voter's two files
  u64 page_bytes = 4096;
  u64 snapshot_gap = 50'000;  // commits behind a peer's snapshot, past which the log is not fetched

  [[nodiscard]] bool keeps_whole_log() const { return keep_log_bytes == ~u64{0}; }
};

// Nothing here can change a response.
struct NodeConfig {
  struct Addresses {
    Address peer;
    Address orders;  // a sequencer's or a standby's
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
  EngineKind engine = EngineKind::fast;
  bool prefault = true;
  bool busy_poll = false;
  std::optional<u32> cpu;

  [[nodiscard]] const NodeIdentity& identity() const { return genesis.nodes[self.value]; }
};

// Throws InputError.
NodeConfig read_config(const std::filesystem::path& file);

}  // namespace sunbook
