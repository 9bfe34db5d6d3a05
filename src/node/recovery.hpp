// From a node's files to its final state. Everything here throws Failure for what it cannot use.
#pragma once

#include "replication/replica.hpp"
#include "storage/log_store.hpp"
#include "storage/snapshot_store.hpp"

namespace sunbook {

struct Archive {
  Archive(Disk& disk, const Hash& venue, const LogStore::Options& options)
      : snapshots(disk, venue), snapshot_heights(snapshots.heights()), log(disk, venue, options) {}

  SnapshotStore snapshots;
  // Listed before the log is read, so that even beside a running node none is ahead of it.
  std::vector<Height> snapshot_heights;
  LogStore log;
};

struct Recovered {
  std::unique_ptr<Replica> replica;
  u64 replayed_bytes{};
};

// The quickest way: the newest good snapshot, and the log after it.
Recovered recover(const Venue& venue, const ReplicaOptions& options, Archive& archive);

struct AuditReport {
  Height first;  // 1, unless old segments have been removed
  Tip tip;
  u64 blocks{};
  u64 bytes{};
  u64 snapshots{};  // that were found to agree with the log
  u64 torn_bytes{};
  Hash state_root{};
};

// The thorough way: the whole log up to `last`, with every signature, certificate and snapshot checked.
AuditReport audit(const Venue& venue, const ReplicaOptions& options, Archive& archive, Height last,
                  const std::function<void(Height done)>& progress = {});

}  // namespace sunbook
