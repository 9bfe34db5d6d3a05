#include "replication/follower.hpp"
#include "replica/commit_rules.hpp"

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
  Chain all;
  for (const BlockRange& range : decided.ranges) {
    const auto chain = blocks_for(range, find_group(decided.reports, group_of(range)) != nullptr);
    if (!chain) return std::nullopt;
    all.append_range(*chain);
  }
  return all;
}

std::optional<Chain> Follower::blocks_for(const BlockRange& range, bool reported) const {
  auto [chain, missing] = pool_.walk(blocks_of(venue_, range));
  if (!missing) return std::move(chain);
  if (!reported) return std::nullopt;

  // A failover's last block may be the start of one that was never closed, or the voters' own. Not having to
  // download it saves a round trip.
  const BlockHeader& last = range.last.header;
  auto before = pool_.walk({.first = range.first, .last = last.height - 1, .header = last.previous});
  if (before.missing) return std::nullopt;
  const BlockReceiver& receiver = receivers_[last.group.value];
  const BlockReceiver::Held* whole = receiver.at(last.height);
  const ByteView bytes = whole != nullptr ? ByteView(whole->block->entries) : receiver.unclosed();
  Block made{.header = last, .entries = Bytes(std::from_range, bytes | std::views::take(last.size))};
  if (!check_entries(made)) {
    made.entries = bare_opening(last.time);
    if (!check_entries(made)) return std::nullopt;
  }
  before.found.push_back(std::make_shared<const Block>(std::move(made)));
  return std::move(before.found);
}

void Follower::rebase() {
  for (const GroupTip& group : tip().groups) receivers_[group.group.value].rebase(group);
}

Time Follower::tick(Time now) {
  decisions_.erase(decisions_.begin(), decisions_.upper_bound(tip().round));
  rebase();
  while (!decisions_.empty() && check_shape(venue_, tip(), decisions_.begin()->second.block) &&
         can_commit()) {
    auto chain = blocks_for(decisions_.begin()->second.block);
    if (!chain) break;
    track_->commit(
        {.decision = std::move(decisions_.extract(decisions_.begin()).mapped()), .blocks = std::move(*chain)},
        now);
    rebase();
  }
  return ask_for_gaps(now);
}

}  // namespace sunbook
