#pragma once

#include "node/part.hpp"
#include "node/recovery.hpp"
#include "replication/catch_up.hpp"

namespace sunbook {

// Writes the final log and the snapshots, and reads them for peers. It syncs at leisure: until it has, the
// voters' journals hold the same data.
class ArchivePart final : public Part {
 public:
  ArchivePart(Shared& shared, Archive archive, const Tip& tip);

  void append(const Batch& batch, Time now);
  // One that is ahead of the log begins a new log.
  void keep_snapshot(const Tip& tip, ByteView snapshot);
  // Empty if this node does not have it.
  Bytes read(const Item& item, const BatchLimits& limits);

  Time tick(Time now) override;
  void sync();

 private:
  Bytes read_commits(Height first, const BatchLimits& limits);
  void prune();

  Shared& shared_;
  Archive archive_;
  std::vector<Height> snapshots_;
  u64 round_;  // of the last commit
  u64 unsynced_bytes_ = 0;
  Time sync_at_ = never;
  Bytes record_;
};

}  // namespace sunbook
