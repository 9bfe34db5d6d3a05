#include "node/recovery.hpp"

#include <spdlog/spdlog.h>

namespace sunbook {
namespace {

Commit read_commit(LogStore& log, Height height) {
  auto commit = decode<Commit>(log.read(height));
  if (!commit || commit->decision.block.height != height)
    log.damaged(height, "a record is not the commit of its height");
  return std::move(*commit);
}

std::unique_ptr<Replica> load(const Venue& venue, const ReplicaOptions& options,
                              const SnapshotStore& snapshots, Height height) {
  auto replica = std::make_unique<Replica>(venue, options);
  if (height == Height{}) return replica;
  if (const auto restored = replica->restore(snapshots.read(height)); !restored)
    snapshots.damaged(height, restored.error());
  if (replica->tip().height != height) snapshots.damaged(height, "the snapshot is of another height");
  return replica;
}

// The heights from which the log can be replayed, ascending. Zero is the genesis.
std::vector<Height> starting_points(const Archive& archive) {
  if (archive.log.torn_bytes() > 0) {
    spdlog::warn(
        "the log ends at height {}, followed by {} bytes that are no whole record: a write was cut short, or "
        "the end is damaged",
        archive.log.end().value - 1, archive.log.torn_bytes());
  }
  std::vector<Height> heights = archive.snapshot_heights;
  if (!heights.empty() && heights.back() >= archive.log.end()) {
    archive.snapshots.damaged(heights.back(),
                              "the log ends before this snapshot, so it has lost final records");
  }
  heights.insert(heights.begin(), Height{});
  std::erase_if(heights, [&](Height height) { return height + 1 < archive.log.first(); });
  if (heights.empty()) {
    throw Failure(fmt::format("the log starts at height {}, and no snapshot leads up to it",
                              archive.log.first().value));
  }
  return heights;
}

}  // namespace

Recovered recover(const Venue& venue, const ReplicaOptions& options, Archive& archive) {
  std::vector<Height> starts = starting_points(archive);
  std::vector<Height> damaged;
  std::unique_ptr<Replica> replica;
  for (; !replica; starts.pop_back()) {
    try {
      replica = load(venue, options, archive.snapshots, starts.back());
    } catch (const Failure& failure) {
      if (starts.size() == 1) throw;
      spdlog::warn("{}; starting from an earlier point", failure.what());
      damaged.push_back(starts.back());
    }
  }
  u64 replayed = 0;
  for (Height height = replica->tip().height + 1; height < archive.log.end(); ++height) {
    const Commit commit = read_commit(archive.log, height);
    if (commit.decision.block.parent != replica->tip().decision)
      archive.log.damaged(height, "a record is from another history");
    replica->apply(commit);
    replayed += encoded_size(commit);
  }
  for (const Height height : damaged) archive.snapshots.remove(height);
  return {.replica = std::move(replica), .replayed_bytes = replayed};
}

AuditReport audit(const Venue& venue, const ReplicaOptions& options, Archive& archive, Height last,
                  const std::function<void(Height)>& progress) {
  const std::vector<Height> starts = starting_points(archive);
  if (last < starts.front() || last >= archive.log.end()) {
    throw Failure(fmt::format("this log can be replayed to heights {} to {}", starts.front().value,
                              archive.log.end().value - 1));
  }
  const auto replica = load(venue, options, archive.snapshots, starts.front());
  AuditReport report{.first = starts.front() + 1, .torn_bytes = archive.log.torn_bytes()};
  for (Height height = report.first; height <= last; ++height) {
    const Commit commit = read_commit(archive.log, height);
    if (const auto checked = check_commit(venue, replica->tip(), commit); !checked)
      archive.log.damaged(height, checked.error());
    replica->apply(commit);
    report.blocks += commit.blocks.size();
    for (const Block& block : commit.blocks) report.bytes += block.entries.size();
    // A node that is running may have removed a snapshot since they were listed.
    if (std::ranges::contains(starts, height) && std::ranges::contains(archive.snapshots.heights(), height)) {
      if (load(venue, options, archive.snapshots, height)->state_root() != replica->state_root()) {
        archive.snapshots.damaged(height, "the snapshot is not the state that the log gives");
      }
      ++report.snapshots;
    }
    if (progress) progress(height);
  }
  report.tip = replica->tip();
  report.state_root = replica->state_root();
  return report;
}

}  // namespace sunbook
