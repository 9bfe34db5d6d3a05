#include "replication/catch_up.hpp"

#include <ranges>
#include "replica/replica.hpp"

namespace sunbook {

CatchUp::CatchUp(const PeerContext& context, const Options& options)
    : context_(context), options_(options), requests_(options.seed) {}

void CatchUp::hear(NodeId from, const Status& status, Time now) {
  peers_[from.value].status = status;
  // What another home has is usually on its way already.
  hint(from, status.height, context_.membership.is_far(from) ? far_period : context_.timing.retry(), now);
}

void CatchUp::hint(NodeId from, Height height, Duration delay, Time now) {
  Peer& peer = peers_[from.value];
  peer.status.height = std::max(peer.status.height, height);
  peer.heard = now;
  // A peer that is a moment ahead is no reason to download, so the target gets some time to come by itself.
  if (height <= own_ || now + delay >= start_at_) return;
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
  const Duration allowed =
      (snapshot && needs_snapshot(own, now) ? terms.patience : patience(terms.source) / (terms.far ? 1 : 2)) *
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
  return witnessed([&](NodeId node) {
    return can_join_a_crew(context_.venue.node(node).role) && is_heard(node, now) &&
           offers_snapshot(peer(node), own);
  });
}

bool CatchUp::witnessed(const std::function<bool(NodeId)>& test) const {
  std::array<size_t, max_homes> voters{};
  std::array<size_t, max_homes> witnesses{};
  for (const NodeId node : context_.venue.all_nodes()) {
    const NodeIdentity& identity = context_.venue.node(node);
    voters[identity.home.value] += identity.role == Role::voter ? 1U : 0U;
    witnesses[identity.home.value] += test(node) ? 1U : 0U;
  }
  return std::ranges::any_of(std::views::zip(voters, witnesses), [](const auto& home) {
    return std::get<1>(home) > 0 && std::get<1>(home) * 3 >= std::get<0>(home);
  });
}

std::optional<Download::Terms> CatchUp::choose(Height own, Time now) const {
  const bool snapshots = needs_snapshot(own, now);
  std::optional<Download::Terms> best;
  std::tuple<Time, int, bool> best_rank;
  for (const NodeId node : context_.venue.all_nodes()) {
    const auto& [status, heard, failed] = peer(node);
    const bool has_log = status.first <= own + 1;
    const bool by_snapshot = snapshots && offers_snapshot(peer(node), own);
    if (status.height <= own || !is_heard(node, now) || (!has_log && !by_snapshot)) continue;
    // A source that has lately failed comes last. The log is preferred, since a snapshot leaves a hole in it.
    const bool far = context_.membership.is_far(node);
    const bool much = by_snapshot && status.snapshot - own > options_.snapshot_gap;
    const std::tuple rank{now > failed + patience(node) * 10 ? Time{} : failed, much ? 0 : (has_log ? 1 : 2),
                          far};
    if (best && best_rank <= rank) continue;
    best_rank = rank;
    best = {.source = node,
            .item = options_.window ? Item{WindowFrom{*options_.window, own + 1}} : CommitsFrom{own + 1},
            .most_bytes = batch_limits(far).bytes + most_commit_bytes(context_.venue.genesis().group_count),
            .patience = patience(node),
            .far = far};
    if (by_snapshot) {
      best->item = LatestSnapshot{own + 1};
      best->most_bytes = most_snapshot_bytes(context_.venue.genesis());
      best->patience = best->patience * 10;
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
  const NodeId node = std::exchange(judging_, std::nullopt).value();
  Peer& source = peers_[node.value];
  if (!good || now > started_ + patience(node)) source.failed = now;
  target_ = std::max(target_, source.status.height);
  start_at_ = good ? now : now + context_.timing.retry();
}

bool CatchUp::is_current(Height own, u64 slack, Time now) const {
  return witnessed([&](NodeId node) { return peer(node).heard != Time{}; }) && !witnessed([&](NodeId node) {
           return context_.venue.has_role(node, Role::voter) && is_heard(node, now) &&
                  peer(node).status.height > own + slack;
         });
}

}  // namespace sunbook
