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

bool Follower::is_wanted(const ConsensusBlock& block) const {
  return block.epoch == epoch_ && block.round > tip().round && !decisions_.contains(block.round);
}

// The usual way: the blocks came as frames, and only the decision is news. An aggregate takes a millisecond
// to check, which is saved if more voters than can be lying send the very same.
void Follower::take(NodeId from, const Decision& decision, Time now) {
  if (!is_wanted(decision.block)) return;
  if (roster_.protocol == Protocol::simplex) return check(from, decision, now);
  if (const auto earlier = hearsay_.extract(from)) check(from, earlier.mapped().decision, now);
  if (now < muted_until_[from.value]) return;
  const Hash digest = hash({encode(decision)});
  hearsay_[from] = {.decision = decision, .digest = digest, .check_at = now + context_.timing.retry() / 2};
  const auto agrees = [&](const auto& entry) { return entry.second.digest == digest; };
  const NodeSet vouching = NodeSet::of(hearsay_ | std::views::filter(agrees) | std::views::keys);
  // On a chain no operator's word is enough, whatever its stake.
  if (roster_.weight(vouching) > roster_.faults() && (!venue_.genesis().chain || vouching.list().size() > 1))
    accept(from, decision, now);
}

void Follower::check(NodeId from, const Decision& decision, Time now) {
  if (!is_wanted(decision.block)) return;
  if (decisions_.size() == most_waiting || check_certificate(venue_, roster_, decision))
    return accept(from, decision, now);
  context_.drops.count(Drop::bad_signature);
  muted_until_[from.value] = now + context_.timing.leisure() * 10;
}

// Without room it is only a hint.
void Follower::accept(NodeId from, const Decision& decision, Time now) {
  if (!decision.block.opening)
    track_->catch_up().hint(from, decision.block.height, context_.timing.grace() * 2, now);
  if (decisions_.size() < most_waiting) decisions_.emplace(decision.block.round, decision);
}

Time Follower::check_hearsay(Time now) {
  Time due = never;
  std::erase_if(hearsay_, [&](const auto& entry) {
    const auto& [decision, digest, check_at] = entry.second;
    if (now >= check_at) check(entry.first, decision, now);
    const bool waits = now < check_at && is_wanted(decision.block);
    if (waits) due = std::min(due, check_at);
    return !waits;
  });
  return due;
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
  const Time due = check_hearsay(now);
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
  return std::min(due, ask_for_gaps(now));
}

}  // namespace sunbook
