#include "replication/follower.hpp"

#include <fmt/format.h>

namespace sunbook {

void Follower::receive(NodeId from, const PeerMessage& message) {
  receiver_.receive(from, message);
  if (!venue_.genesis().has_role(from, Role::voter)) return;
  if (const auto* decision = std::get_if<Decision>(&message)) accept(*decision);
  if (const auto* piece = std::get_if<Piece>(&message)) accept(*piece);
}

// The usual way: the blocks came as frames, and only the decision is news.
void Follower::accept(const Decision& decision) {
  if (decision.block.height <= tip_.height) return;
  const std::deque<Block>& held = receiver_.blocks();
  const std::vector<BlockRange>& ranges = decision.block.ranges;
  const size_t count = ranges.empty() ? 0 : ranges.front().last - tip_.block;
  const bool have_blocks =
      ranges.empty() ||
      (ranges.size() == 1 && count - 1 < held.size() && ranges.front().first == tip_.block + 1 &&
       ranges.front().last_header == venue_.digest(held[count - 1].head.header));
  if (have_blocks && check_decision(venue_, tip_, decision)) {
    accept(Commit{.decision = decision, .blocks = receiver_.take(count)});
  } else if (partial_.empty()) {
    next_fetch_ = {};
  }
}

void Follower::accept(const Piece& piece) {
  if (piece.height != tip_.height + 1) return;
  if (piece.size == 0) {
    throw Failure(
        fmt::format("the voter no longer has height {}; copy its data directory here", piece.height.value));
  }
  if (piece.offset != partial_.size() || piece.size > max_commit_size) return;
  partial_.append_range(piece.bytes);
  if (partial_.size() < piece.size) {
    if (partial_.size() >= asked_to_) next_fetch_ = {};
    return;
  }
  auto commit = decode<Commit>(std::exchange(partial_, {}));
  if (!commit || !check_commit(venue_, tip_, *commit)) return;
  accept(std::move(*commit));
  next_fetch_ = {};  // a node that had to fetch one is likely to lack more
}

void Follower::accept(Commit commit) {
  advance(commit);
  partial_.clear();
  ready_.push_back(std::move(commit));
}

std::optional<Commit> Follower::next_commit(Time /*now*/) {
  if (ready_.empty()) return std::nullopt;
  Commit commit = std::move(ready_.front());
  ready_.pop_front();
  return commit;
}

Time Follower::tick(Time now) {
  receiver_.ask_for_gaps(now);
  if (now < next_fetch_) return next_fetch_;
  const bool in_office = tip_.term.sequencer == membership_.self && tip_.term.run == run_;
  for (const NodeId voter : venue_.genesis().nodes_with(Role::voter)) {
    peers_.send(voter, Fetch{.height = tip_.height + 1, .offset = static_cast<u32>(partial_.size())});
    if (!in_office) peers_.send(voter, Claim{.tenure = tip_.term.tenure + 1, .run = run_});
  }
  asked_to_ = partial_.size() + max_burst;
  return next_fetch_ = now + (partial_.empty() ? timing_.heartbeat() : timing_.retry());
}

}  // namespace sunbook
