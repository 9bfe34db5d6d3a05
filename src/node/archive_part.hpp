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

  [[nodiscard]] Height first() const { return archive_.log.first(); }
  [[nodiscard]] Height end() const { return archive_.log.end(); }
  [[nodiscard]] const std::vector<Height>& snapshots() const { return snapshots_; }

  // For the public, who must not keep this part from writing: nothing while they have had their share.
  std::optional<std::vector<Commit>> lend_commits(Height first, u64 most, Time now);
  // One that is being read stays for a while after it is replaced.
  [[nodiscard]] bool can_lend_snapshot(Height height) const;
  std::optional<Bytes> lend_snapshot(Height height, u64 offset, size_t most, Time now);

  Time tick(Time now) override;
  void sync();

 private:
  Bytes read_commits(Height first, const BatchLimits& limits);
  Bytes read_snapshot(Height height);
  void charge_public(size_t bytes, Time now);
  bool is_recent(Height height);
  void prune();

  Shared& shared_;
  Archive archive_;
  std::vector<Height> snapshots_;
  u64 round_;  // of the last commit
  u64 unsynced_bytes_ = 0;
  Time sync_at_ = never;
  Bytes record_;
  Throttle public_;
  std::pair<Height, Time> dated_;  // the last that `is_recent` has read
  struct Lent {
    Height height;
    Bytes snapshot;
    Time until = never;
  };
  Lent lent_;
};

}  // namespace sunbook
