#include "node/recovery.hpp"

#include <spdlog/spdlog.h>
#include "replica/commit_rules.hpp"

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
  venue.learn(replica->tip().plan.enrolled);
  return replica;
}

// The heights from which the log can be replayed, ascending. Zero is the genesis.
std::vector<Height> starting_points(const Archive& archive) {
  std::vector<Height> heights = archive.snapshot_heights;
  heights.insert(heights.begin(), Height{});
  std::erase_if(heights, [&](Height height) {
    return height + 1 < archive.log.first() || height >= archive.log.end();
  });
  return heights;
}

std::unique_ptr<Replica> load_latest(const Venue& venue, const ReplicaOptions& options, Archive& archive) {
  for (;;) {
    std::vector<Height> starts = starting_points(archive);
    while (options.witness != nullptr && starts.size() > 1 && starts.back() > options.witness->height())
      starts.pop_back();
    // A log that has nothing to add to a snapshot, or that none leads up to, is begun again.
    const bool restart = starts.empty() || archive.log.first() == archive.log.end();
    const Height newest = archive.snapshot_heights.empty() ? Height{} : archive.snapshot_heights.back();
    const Height height = restart ? newest : starts.back();
    try {
      auto replica = load(venue, options, archive.snapshots, height);
      if (restart && (archive.log.first() != height + 1 || archive.log.end() != height + 1)) {
        spdlog::warn("the log does not follow any snapshot, and begins again at height {}", height.value + 1);
        archive.log.restart_at(height + 1, true);
      }
      return replica;
    } catch (const Damage& damage) {
      spdlog::error("{}; it is set aside", damage.what());
      archive.snapshots.set_aside(height);
      std::erase(archive.snapshot_heights, height);
    }
  }
}

// Recovery loads only one, but the log is pruned on the strength of both.
void check_snapshots(Archive& archive) {
  std::erase_if(archive.snapshot_heights, [&](Height height) {
    try {
      std::ignore = archive.snapshots.read(height);
      return false;
    } catch (const Damage& damage) {
      spdlog::error("{}; it is set aside", damage.what());
      archive.snapshots.set_aside(height);
      return true;
    }
  });
}

Recovered recover(const Venue& venue, const ReplicaOptions& options, Archive& archive) {
  if (archive.log.torn_bytes() > 0) {
    spdlog::warn("the log ends at height {}; {} bytes after it were not written whole, and are cut off",
                 archive.log.end().value - 1, archive.log.torn_bytes());
  }
  check_snapshots(archive);
  Recovered recovered{.replica = load_latest(venue, options, archive)};
  for (Height height = recovered.replica->tip().height + 1; height < archive.log.end(); ++height) {
    const Commit commit = read_commit(archive.log, height);
    if (commit.follows() != recovered.replica->tip().decision)
      archive.log.damaged(height, "a record is from another history");
    recovered.replica->apply(commit);
    recovered.replayed_bytes += encoded_size(commit);
  }
  return recovered;
}

}  // namespace

Opened open_and_repair(Disk& disk, const Venue& venue, const ReplicaOptions& options,
                       const LogStore::Options& log) {
  for (;;) {
    try {
      Archive archive(disk, venue.id(), log);
      Recovered recovered = recover(venue, options, archive);
      return {.archive = std::move(archive), .recovered = std::move(recovered)};
    } catch (const Damage& damage) {
      spdlog::error("{}; the log from there on is set aside, and will be fetched from the other nodes",
                    damage.what());
      LogStore::cut_tail(disk, venue.id(), damage);
    }
  }
}

AuditReport audit(const Venue& venue, const ReplicaOptions& options, Archive& archive, Height last,
                  const std::function<void(Height)>& progress) {
  const std::vector<Height> starts = starting_points(archive);
  if (starts.empty()) {
    throw Failure(fmt::format("the log starts at height {}, and no snapshot leads up to it",
                              archive.log.first().value));
  }
  if (last < starts.front() || last >= archive.log.end()) {
    throw Failure(fmt::format("this log can be replayed to heights {} to {}", starts.front().value,
                              archive.log.end().value - 1));
  }
  const auto replica = load(venue, options, archive.snapshots, starts.front());
  AuditReport report{.first = starts.front() + 1, .torn_bytes = archive.log.torn_bytes()};
  for (Height height = report.first; height <= last; ++height) {
    const Commit commit = read_commit(archive.log, height);
    if (const auto checked = audit_commit(venue, replica->tip(), commit); !checked)
      archive.log.damaged(height, checked.error());
    replica->apply(commit);
    report.blocks += commit.blocks.size();
    for (const BlockPtr& block : commit.blocks) report.bytes += block->entries.size();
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
