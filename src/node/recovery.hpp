// From a node's files to its final state. Everything here throws Failure for what it cannot use.
#pragma once

#include "replica/replica.hpp"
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

struct Opened {
  Archive archive;
  Recovered recovered;
};

// The quickest way: the newest good snapshot, and the log after it. What is damaged is set aside, with all
// that follows it, for the node to get again from its peers.
Opened open_and_repair(Disk& disk, const Venue& venue, const ReplicaOptions& options,
                       const LogStore::Options& log);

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
