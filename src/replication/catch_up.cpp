#include "replication/catch_up.hpp"

#include "replica/replica.hpp"

namespace sunbook {

CatchUp::CatchUp(const PeerContext& context, const Options& options)
    : context_(context),
      options_(options),
      faults_(Roster::of(context.venue.genesis()).faults()),
      requests_(options.seed),
      peers_(context.venue.genesis().nodes.size()) {}

void CatchUp::hear(NodeId from, const Status& status, Time now) {
  peers_[from.value].status = status;
  hint(from, status.height, context_.timing.retry(), now);
}

void CatchUp::hint(NodeId from, Height height, Duration delay, Time now) {
  Peer& peer = peers_[from.value];
  peer.status.height = std::max(peer.status.height, height);
  peer.heard = now;
  // A peer that is a moment ahead is no reason to download, so the target gets some time to come by itself.
  if (now + delay >= start_at_) return;
  target_ = height;
  start_at_ = now + delay;
}

void CatchUp::receive(NodeId from, const Piece& piece, Time now) {
  if (download_) download_->receive(from, piece, now);
}

Time CatchUp::tick(Height own, Time now) {
  if (judging_) return never;
  if (std::exchange(own_, own) != own) overtaken_ = 0;
  if (download_) give_way(own, now);
  if (!download_) {
    if (own >= target_) start_at_ = never;
    if (now < start_at_) return start_at_;
    start_at_ = never;
    const auto terms = choose(own, now);
    if (!terms) return never;
    download_.emplace(*terms, ++requests_, now);
    started_ = now;
  }
  const Time due = download_->tick(context_, now);
  if (!download_->failed()) return due;
  judging_ = std::exchange(download_, std::nullopt)->terms().source;
  judge(false, now);
  return start_at_;
}

// A source that takes its time must not keep this node from one that would not. Each gets twice as long as
// the last, so that a slow network still gets a download through.
void CatchUp::give_way(Height own, Time now) {
  const Download::Terms& terms = download_->terms();
  const bool snapshot = std::holds_alternative<LatestSnapshot>(terms.item);
  const Duration allowed = (snapshot && needs_snapshot(own, now) ? terms.patience : patience() / 2) *
                           (u64{1} << std::min<u64>(overtaken_, 20));
  if (download_->done() || now < started_ + allowed) return;
  peers_[terms.source.value].failed = now;
  const auto other = choose(own, now);
  if (!other || other->source == terms.source) return;
  ++overtaken_;
  download_.emplace(*other, ++requests_, now);
  started_ = now;
}

bool CatchUp::offers_snapshot(const Peer& peer, Height own) const {
  const Status& status = peer.status;
  return status.snapshot > own && (status.first > own + 1 || status.snapshot - own > options_.snapshot_gap);
}

// A snapshot is costly to fetch and to check, so no liar's word for it is enough.
bool CatchUp::needs_snapshot(Height own, Time now) const {
  size_t witnesses = 0;
  for (const NodeId node : context_.venue.genesis().all_nodes()) {
    const Peer& peer = peers_[node.value];
    if (!context_.venue.genesis().has_role(node, Role::observer) && is_heard(peer, now) &&
        offers_snapshot(peer, own))
      ++witnesses;
  }
  return witnesses > faults_;
}

std::optional<Download::Terms> CatchUp::choose(Height own, Time now) const {
  const bool snapshots = needs_snapshot(own, now);
  std::optional<Download::Terms> best;
  std::tuple<Time, int> best_rank;
  for (const NodeId node : context_.venue.genesis().all_nodes()) {
    const Peer& peer = peers_[node.value];
    const bool has_log = peer.status.first <= own + 1;
    const bool by_snapshot = snapshots && offers_snapshot(peer, own);
    if (peer.status.height <= own || !is_heard(peer, now) || (!has_log && !by_snapshot)) continue;
    // A source that has lately failed comes last. The log is preferred, since a snapshot leaves a hole in it.
    const bool distant = by_snapshot && peer.status.snapshot - own > options_.snapshot_gap;
    const std::tuple rank{now > peer.failed + patience() * 10 ? Time{} : peer.failed,
                          distant ? 0 : (has_log ? 1 : 2)};
    if (best && best_rank <= rank) continue;
    best_rank = rank;
    best = {.source = node,
            .item = CommitsFrom{own + 1},
            .most_bytes = bytes_per_batch + max_range_size + max_peer_message,
            .patience = patience()};
    if (by_snapshot) {
      best = {.source = node,
              .item = LatestSnapshot{own + 1},
              .most_bytes = most_snapshot_bytes(context_.venue.limits()),
              .patience = patience() * 10};
    }
  }
  return best;
}

std::optional<std::pair<Item, Bytes>> CatchUp::take() {
  if (!download_ || !download_->done()) return std::nullopt;
  Download done = *std::exchange(download_, std::nullopt);
  judging_ = done.terms().source;
  return std::pair{done.terms().item, done.take()};
}

void CatchUp::judge(bool good, Time now) {
  Peer& source = peers_[std::exchange(judging_, std::nullopt).value().value];
  if (!good || now > started_ + patience() / 2) source.failed = now;
  target_ = std::max(target_, source.status.height);
  start_at_ = good ? now : now + context_.timing.retry();
}

bool CatchUp::is_current(Height own, u64 slack, Time now) const {
  size_t heard = 0;
  size_t ahead = 0;
  for (const NodeId node : context_.venue.genesis().all_nodes()) {
    const Peer& peer = peers_[node.value];
    heard += peer.heard != Time{} ? 1U : 0U;
    if (context_.venue.genesis().has_role(node, Role::voter) && is_heard(peer, now) &&
        peer.status.height > own + slack)
      ++ahead;
  }
  return heard > faults_ && ahead <= faults_;
}

}  // namespace sunbook
