#include "replication/voter.hpp"

#include <ranges>

#include "replica/block_rules.hpp"

namespace sunbook {

Voter::Voter(const PeerContext& context, Track& track, const Start& start)
    : Keeper(context, track),
      memory_(start.memory),
      accusations_(start.accusations),
      fetcher_(context, pool_, roster_.voters, start.seed) {
  auto [remembered, blocks] = memory_.inherit(tip(), context.membership.self);
  for (auto& [round, block] : blocks) keep(round, std::move(block));

  const ConsensusSetup setup{.venue = venue_,
                             .roster = roster_,
                             .self = context.membership.self,
                             .key = context.membership.keys.signing,
                             .timing = context.timing,
                             .anchor = tip().anchor(),
                             .nonce = start.seed};
  consensus_ = make_consensus(setup, remembered, *this, context.drops);
  confirmed_ = consensus_->status().remembers && roster_.faults() > 0;
}

void Voter::keep(u64 round, Block block) {
  const Hash header = venue_.digest(block.header);
  voted_for_.emplace(round, pool_.add(header, std::move(block)));
}

void Voter::receive(NodeId from, const PeerMessage& message, Time now) {
  if (in_stream(from, message)) watch_.heard();
  Keeper::receive(from, message, now);
  std::visit(Overloaded{
                 [&](const ConsensusMessage& one) {
                   if (one.epoch == epoch_ && roster_.has(from)) consensus_->receive(from, one.bytes, now);
                 },
                 [&](const SignedReport& one) {
                   if (one.report.epoch == epoch_ && roster_.has(from)) failovers_.receive(from, one);
                 },
                 [&](const Status& status) { hear(from, status, now); },
                 [&](const Piece& piece) { fetcher_.receive(from, piece, now); },
                 [&](const Transaction& transaction) {
                   if (tip().phase == Phase::trading) proposals_.add(transaction, tip().venue_nonce);
                 },
                 [&](const SignedReady& ready) {
                   if (tip().phase == Phase::trading && !tip().plan.go && ready.node == from)
                     proposals_.add(ready);
                 },
                 [&](const Equivocation& evidence) { consider(evidence); },
                 [](const auto&) {},
             },
             message);
}

void Voter::hear(NodeId from, const Status& status, Time now) {
  const bool in_window = status.window && status.window->epoch == epoch_;
  if (crew_.members.has(from)) failovers_.hear(from, in_window ? status.window->claim : status.claim, now);
}

Time Voter::tick(Time now) {
  if (followed_round_ != tip().round) consensus_->advance(tip().anchor());
  follow_tip();
  const Time due = std::min(receiver_.ask_for_gaps(now), watch_sequencer(now));
  confirmed_ = confirmed_ || log_is_confirmed();
  if (!confirmed_) return due;

  // A report is for one round, so each new round needs one, and that may be just what the leader waits for.
  report_if_due(now);
  Time consensus_due = never;
  do {
    failovers_.tick(now);
    consensus_due = consensus_->tick(now);
  } while (report_if_due(now));
  const Time hurry_at = stopped_at_ + context_.timing.heartbeat();
  return std::min(
      {due, consensus_due, failovers_.tick(now), fetcher_.tick(now), hurry_at > now ? hurry_at : never});
}

void Voter::follow_tip() {
  if (std::exchange(followed_round_, tip().round) == tip().round) return;
  if (std::exchange(followed_tenure_, tip().term.tenure) != tip().term.tenure) watch_.new_tenure();
  receiver_.rebase(tip());
  voted_for_.erase(voted_for_.begin(), voted_for_.upper_bound(tip().round));
  fetcher_.rebase(tip().term.tenure, tip().block);
}

// A quorum that has lost its disks, or the only voter with a disk from a backup, would begin a second
// history. The sequencing nodes hold the log too, so such a voter first makes sure that it is not behind
// them.
bool Voter::log_is_confirmed() const {
  size_t behind = 0;
  size_t level = 0;
  for (const NodeId node : followers_) {
    const CatchUp::Peer& peer = track_->catch_up().peer(node);
    if (peer.heard != Time{}) ++(peer.status.height > tip().height ? behind : level);
  }
  return level > 0 && (behind == 0 || roster_.faults() > 0);
}

// A window has no idle blocks. All that its sequencer owes is the opening, once that can be voted for.
Time Voter::watch_sequencer(Time now) {
  const Tip& stream = receiver_.tip();
  const StreamPosition end{.tenure = stream.term.tenure, .block = stream.block};
  const auto& held = receiver_.blocks();
  const bool owes_opening = stream.phase == Phase::window && proposals_.armed() && now > tip().time;
  if (std::exchange(seen_block_, end) != end && !held.empty() && !owes_opening)
    watch_.closed(stream.time, latest(now), now);

  const BlockHeader* first = held.empty() ? nullptr : &held.front().block->header;
  const bool waiting = first != nullptr && first->time <= latest(now) && check_boundary(tip(), *first);
  const Time due = watch_.tick(waiting || (stream.phase == Phase::window && !owes_opening), now);
  return now < seal_deadline() ? std::min(due, seal_deadline()) : due;
}

Time Voter::seal_deadline() const {
  return tip().plan.go ? tip().seal_time() + context_.timing.seal_timeout() : never;
}

bool Voter::suspects_sequencer(Time now) const {
  return tip().term.tenure == Tenure{} || watch_.suspects() || receiver_.convicted() ||
         failovers_.resigned(tip().term) || now >= seal_deadline();
}

bool Voter::report_if_due(Time now) {
  if (!suspects_sequencer(now) || tip().phase == Phase::sealed) {
    failovers_.resume();
    return false;
  }
  if (!failovers_.stop(receiver_, tip(), consensus_->status().round, latest(now), now)) return false;
  stopped_at_ = now;
  return true;
}

Proposals::Slot Voter::slot_after(const Pending& pending, u64 round, Time now) const {
  Proposals::Slot slot{.parent = tip(), .round = round, .latest = latest(now), .now = now};
  for (const ConsensusBlock* block : pending) slot.parent.advance(venue_, *block);
  return slot;
}

bool Voter::has_work(const Pending& pending, u64 round, Time now) {
  return proposals_.has_work(slot_after(pending, round, now));
}

std::optional<ConsensusBlock> Voter::build(const Pending& pending, u64 round, bool even_empty, Time now) {
  // Cut off from a sequencer that the others hear, it has nothing to propose and would only make them wait.
  const Tenure tenure = tip().term.tenure;
  const bool alone = failovers_.stopped_for(tenure, round) && !failovers_.has_quorum(tenure, round) &&
                     now >= stopped_at_ + context_.timing.heartbeat();
  return proposals_.build(slot_after(pending, round, now), even_empty || alone);
}

Verdict Voter::verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) {
  Chain blocks;
  const Verdict verdict = proposals_.verify(slot_after(pending, block.round, now), block, leader, blocks);
  if (verdict != Verdict::valid || blocks.empty()) return verdict;
  memory_.keep(block.round, blocks);
  if (block.reports.empty()) {
    compare(block.ranges.front());
  } else {
    // A cut block and a seal may have been made just now.
    for (const BlockPtr& one : blocks | std::views::reverse | std::views::take(2)) keep(block.round, *one);
  }
  for (BlockPtr& one : blocks) voted_for_.emplace(block.round, std::move(one));
  return verdict;
}

bool Voter::holds(const ConsensusBlock& block) const {
  return block.ranges.empty() || !pool_.walk(blocks_of(venue_, block.ranges.front())).missing;
}

bool Voter::decide(const Decision& decision, Time now) {
  if (!can_commit()) return false;
  std::optional<Chain> blocks = Chain{};
  for (const BlockRange& range : decision.block.ranges)
    blocks = fetcher_.get(blocks_of(venue_, range), context_.membership.self, context_.timing.grace(), now);
  if (!blocks) return false;
  context_.send_to(followers_, decision);
  track_->commit({.decision = decision, .blocks = std::move(*blocks)}, now);
  follow_tip();
  return true;
}

void Voter::sync() {
  context_.sender.flush();  // what need not wait for the disk does not
  memory_.sync();
}

void Voter::accuse(NodeId voter, ByteView proof) {
  accusations_.try_emplace(voter, Accusation::Kind::votes, Bytes(std::from_range, proof));
}

// For a range whose signature was checked.
void Voter::compare(const BlockRange& range) {
  const BlockReceiver::Held* own = receiver_.at(range.last.header.height);
  if (own == nullptr || own->block->header.tenure != range.last.header.tenure ||
      encode(own->block->header) == encode(range.last.header)) {
    return;
  }
  consider({.first = own->head(), .second = range.last});
  receiver_.convict();  // even if this voter's copy proves nothing, for want of a good signature
}

void Voter::consider(const Equivocation& evidence) {
  const auto& [first, second] = evidence;
  const auto place = [](const BlockHeader& header) {
    return std::tuple(header.group, header.epoch, header.tenure, header.height);
  };
  const NodeId sequencer = tip().term.sequencer;
  if (first.header.epoch != epoch_ || first.header.tenure != tip().term.tenure ||
      (receiver_.convicted() && accusations_.contains(sequencer)))
    return;
  if (place(first.header) != place(second.header) || encode(first.header) == encode(second.header) ||
      !venue_.signed_by(sequencer, first.header, first.signature) ||
      !venue_.signed_by(sequencer, second.header, second.signature)) {
    context_.drops.count(Drop::bad_signature);
    return;
  }
  receiver_.convict();
  accusations_.try_emplace(sequencer, Accusation::Kind::blocks, encode(evidence));
  context_.send_to(roster_.voters, evidence);
}

ConsensusStatus Voter::status() const {
  ConsensusStatus status = consensus_->status();
  status.voting = status.voting && confirmed_;
  return status;
}

}  // namespace sunbook
