#include "node/archive_part.hpp"

#include <spdlog/spdlog.h>

#include "replication/catch_up.hpp"

namespace sunbook {
namespace {

constexpr Duration sync_interval = seconds(1);
// The public reads at most 200 MB, or 2,000 pages, a second.
constexpr Duration byte_cost{5};
constexpr Duration page_cost = micros(500);
constexpr Duration public_burst = millis(250);
constexpr Duration snapshot_loan = seconds(10);

}  // namespace

ArchivePart::ArchivePart(Shared& shared, Archive archive, const Tip& tip)
    : shared_(shared),
      archive_(std::move(archive)),
      snapshots_(archive_.snapshots.heights()),
      round_(tip.round) {
  sync();
}

void ArchivePart::append(const Batch& batch, Time now) {
  for (const CommitPtr& commit : batch.commits()) {
    invariant(commit->decision.block.height == archive_.log.end());
    record_.resize(std::max(record_.size(), encoded_size(*commit)));
    archive_.log.append({record_.data(), encode_at(record_.data(), *commit)});
    round_ = commit->decision.block.round;
  }
  unsynced_bytes_ += batch.bytes();
  // In time for a voter to reuse its other journal file.
  const bool much = unsynced_bytes_ >= shared_.config.storage.journal_bytes / 4;
  sync_at_ = std::min(sync_at_, much ? now : now + sync_interval);
}

Time ArchivePart::tick(Time now) {
  if (now >= sync_at_) sync();
  if (now >= lent_.until) lent_ = {};
  return std::min(sync_at_, lent_.until);
}

void ArchivePart::sync() {
  archive_.log.sync();
  shared_.durable_round = round_;
  unsynced_bytes_ = 0;
  sync_at_ = never;
  prune();
}

// By the first block from that height on. What is damaged is of no use to keep.
bool ArchivePart::is_recent(Height height) {
  const Duration keep = shared_.config.storage.keep_log_time;
  if (keep == Duration{}) return false;
  if (dated_.first != height) {
    dated_ = {height, {}};
    try {
      for (; height < archive_.log.end() && dated_.second == Time{}; ++height) {
        const Commit commit = decode<Commit>(archive_.log.read(height)).value_or(Commit{});
        if (!commit.blocks.empty()) dated_.second = commit.blocks.front()->header.time;
      }
    } catch (const Damage& damage) {
      spdlog::error("{}", damage.what());
    }
  }
  return dated_.second + keep > shared_.replayed.load();
}

// The log is kept from the older snapshot on, so that a damaged newer one is not the only way in.
void ArchivePart::prune() {
  const u64 keep_bytes = shared_.config.storage.keep_log_bytes;
  while (const auto next =
             snapshots_.size() > 1 ? archive_.log.next_prune(snapshots_.front(), keep_bytes) : std::nullopt) {
    if (is_recent(*next)) break;
    archive_.log.prune(*next, keep_bytes);
  }
  shared_.first_stored = archive_.log.first();
  shared_.last_snapshot = snapshots_.empty() ? Height{} : snapshots_.back();
}

void ArchivePart::keep_snapshot(const Tip& tip, ByteView snapshot) {
  sync();
  archive_.snapshots.write(tip.height, snapshot);
  snapshots_ = archive_.snapshots.heights();
  if (tip.height >= archive_.log.end()) {
    archive_.log.restart_at(tip.height + 1, shared_.config.storage.keeps_whole_log());
    round_ = tip.round;
  }
  sync();
  spdlog::info("snapshot at height {}: {} bytes", tip.height.value, snapshot.size());
}

Bytes ArchivePart::read(const Item& item, const BatchLimits& limits) {
  if (const auto* commits = std::get_if<CommitsFrom>(&item)) return read_commits(commits->height, limits);
  if (snapshots_.empty() || snapshots_.back() < std::get<LatestSnapshot>(item).least) return {};
  return read_snapshot(snapshots_.back());
}

Bytes ArchivePart::read_snapshot(Height height) {
  try {
    return archive_.snapshots.read(height);
  } catch (const Damage& damage) {
    spdlog::error("{}; it is set aside", damage.what());
    archive_.snapshots.set_aside(height);
    std::erase(snapshots_, height);
    prune();
    return {};
  }
}

void ArchivePart::charge_public(size_t bytes, Time now) {
  public_.charge(now, page_cost + byte_cost * bytes);
}

std::optional<std::vector<Commit>> ArchivePart::lend_commits(Height first, u64 most, Time now) {
  if (!public_.allows(now, public_burst)) return std::nullopt;
  const Bytes bytes = read_commits(first, {.commits = most, .bytes = batch_limits(false).bytes});
  charge_public(bytes.size(), now);
  std::vector<Commit> commits;
  for (Reader reader(bytes); !reader.rest().empty();) {
    auto commit = reader.read<Commit>();
    if (reader.ok()) commits.push_back(std::move(commit));
  }
  return commits;
}

bool ArchivePart::can_lend_snapshot(Height height) const {
  return std::ranges::contains(snapshots_, height) || (lent_.height == height && !lent_.snapshot.empty());
}

std::optional<Bytes> ArchivePart::lend_snapshot(Height height, u64 offset, size_t most, Time now) {
  if (!public_.allows(now, public_burst)) return std::nullopt;
  if (lent_.height != height) {
    lent_ = {.height = height, .snapshot = read_snapshot(height)};
    charge_public(lent_.snapshot.size(), now);
  }
  lent_.until = now + snapshot_loan;
  const ByteView rest = ByteView(lent_.snapshot).subspan(std::min<u64>(offset, lent_.snapshot.size()));
  const ByteView page = rest.first(std::min(most, rest.size()));
  charge_public(page.size(), now);
  return Bytes(page.begin(), page.end());
}

Bytes ArchivePart::read_commits(Height first, const BatchLimits& limits) {
  LogStore& log = archive_.log;
  Bytes commits;
  try {
    for (Height height = first; height >= log.first() && height < log.end() &&
                                height - first < limits.commits && commits.size() < limits.bytes;
         ++height) {
      commits.append_range(log.read(height));
    }
  } catch (const Damage& damage) {
    // Damage that the node's own recovery would meet stops it, and is repaired when it starts again.
    if (snapshots_.empty() || !log.cut_head(damage, snapshots_.back() + 1)) throw;
    spdlog::error("{}; it is set aside, with the log before it", damage.what());
    prune();
  }
  return commits;
}

}  // namespace sunbook
