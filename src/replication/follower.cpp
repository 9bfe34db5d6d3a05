#include "replication/follower.hpp"
#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

constexpr u64 most_waiting = 64;

}  // namespace

void Follower::receive(NodeId from, const PeerMessage& message, Time now) {
  Keeper::receive(from, message, now);
  if (const auto* decision = std::get_if<Decision>(&message)) take(from, *decision, now);
}

// The usual way: the blocks came as frames, and only the decision is news.
void Follower::take(NodeId from, const Decision& decision, Time now) {
  const ConsensusBlock& block = decision.block;
  if (block.epoch != epoch_ || block.round <= tip().round || decisions_.contains(block.round)) return;
  if (!block.opening) track_->catch_up().hint(from, block.height, context_.timing.grace() * 2, now);
  if (decisions_.size() == most_waiting) return;
  if (check_certificate(venue_, roster_, decision)) {
    decisions_.emplace(block.round, decision);
  } else {
    context_.drops.count(Drop::bad_signature);
  }
}

std::optional<Chain> Follower::blocks_for(const ConsensusBlock& decided) const {
  if (decided.ranges.empty()) return Chain{};
  const BlockRange& range = decided.ranges.front();
  auto [chain, missing] = pool_.walk(blocks_of(venue_, range));
  if (!missing) return std::move(chain);

  // A failover's last block may be the start of one that was never closed. Not having to download it saves
  // the successor a round trip.
  const BlockHeader& last = range.last.header;
  const BlockReceiver::Held* whole = receiver_.at(last.height);
  const ByteView bytes = whole != nullptr ? ByteView(whole->block->entries) : receiver_.unclosed();
  if (!decided.failover || bytes.size() < last.size) return std::nullopt;
  Block cut{.header = last, .entries = Bytes(std::from_range, bytes.first(last.size))};
  auto before = pool_.walk({.first = range.first, .last = last.height - 1, .header = last.previous});
  if (before.missing || !check_entries(cut)) return std::nullopt;
  before.found.push_back(std::make_shared<const Block>(std::move(cut)));
  return std::move(before.found);
}

Time Follower::tick(Time now) {
  decisions_.erase(decisions_.begin(), decisions_.upper_bound(tip().round));
  receiver_.rebase(tip());
  while (!decisions_.empty() && decisions_.begin()->second.block.parent == tip().decision && can_commit()) {
    auto chain = blocks_for(decisions_.begin()->second.block);
    if (!chain) break;
    track_->commit(
        {.decision = std::move(decisions_.extract(decisions_.begin()).mapped()), .blocks = std::move(*chain)},
        now);
    receiver_.rebase(tip());
  }
  return receiver_.ask_for_gaps(now);
}

}  // namespace sunbook
