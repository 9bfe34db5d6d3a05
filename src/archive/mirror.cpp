#include "archive/mirror.hpp"

#include <fmt/format.h>
#include "crypto/keys.hpp"
#include "replica/commit_rules.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {

ArchiveMirror::ArchiveMirror(ChainArchive& archive, NodeClient& node, const Options& options)
    : archive_(archive),
      node_(node),
      options_(options),
      venue_(archive.genesis()),
      open_{.end = Tip::first(venue_)} {
  if (const std::vector<Height> firsts = archive.segments(); !firsts.empty())
    open_.end = archive.segment(firsts.back()).end;
  venue_.learn(open_.end.plan.enrolled);
}

Tip ArchiveMirror::copy_snapshot(const PublicLog& log, Height height) {
  const Bytes snapshot = log.snapshot(height);
  Replica replica(venue_, {.engine = {.hash_seed = random_u64()}});
  auto restored = replica.restore(snapshot);
  if (restored && replica.tip().height != height) restored = refuse("it is of another height");
  if (!restored)
    throw Failure(
        fmt::format("the node's snapshot of height {} is refused: {}", height.value, restored.error()));
  archive_.add_snapshot(height, snapshot);
  snapshot_due_ = clock_now() + options_.snapshot;
  return replica.tip();
}

void ArchiveMirror::catch_up() {
  const PublicLog log(node_);
  if (height() == Height{} && log.first > Height{1} && !log.snapshots.empty()) {
    open_.end = copy_snapshot(log, log.snapshots.front());
    venue_.learn(open_.end.plan.enrolled);
  }
  if (height() + 1 < log.first)
    throw Failure(
        fmt::format("the archive ends at height {}, and the node's log begins at {}. Name a node that keeps "
                    "more, or begin another archive",
                    height().value, log.first.value));
  while (height() < log.last && !stop_requested()) {
    for (Commit& commit : log.commits(height() + 1, log.last - height())) {
      if (const auto checked = audit_commit(venue_, open_.end, commit); !checked)
        throw Failure(
            fmt::format("the node's log is false at height {}: {}", height().value + 1, checked.error()));
      if (open_.commits.empty()) opened_ = clock_now();
      open_.end.advance(venue_, commit);
      open_bytes_ += encoded_size(commit);
      open_.commits.push_back(std::move(commit));
      if (open_bytes_ >= ChainArchive::usual_segment_bytes) flush(true);
    }
  }
  const std::vector<Height> kept = archive_.snapshots();
  if (clock_now() < snapshot_due_ || log.snapshots.empty() || log.snapshots.back() > height() ||
      (!kept.empty() && log.snapshots.back() <= kept.back()))
    return;
  flush(true);
  copy_snapshot(log, log.snapshots.back());
  prune();
}

void ArchiveMirror::flush(bool at_once) {
  if (open_.commits.empty() || (!at_once && clock_now() < opened_ + options_.segment)) return;
  archive_.add(open_);
  open_.commits.clear();
  open_bytes_ = 0;
}

// An escape needs the state at the anchor's cut, however old that is.
void ArchiveMirror::prune() {
  if (options_.keep == Duration{}) return;
  const Height needed =
      decode<chain::BridgeState>(node_.certified_leaf({.kind = chain::LeafKind::bridge}).leaf.leaf.value())
          .value()
          .anchor_cut;
  for (const Height start : archive_.starts() | std::views::drop(1)) {
    const std::vector<Height> firsts = archive_.segments();
    if (start > needed ||
        archive_.segment(*std::prev(std::ranges::upper_bound(firsts, start))).end.time() + options_.keep >
            open_.end.time())
      return;
    archive_.remove_before(start);
  }
}

}  // namespace sunbook
