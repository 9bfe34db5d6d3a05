#include "replication/voter.hpp"

namespace sunbook {

Voter::Voter(const PeerContext& context, Ledger& ledger, Start start)
    : Keeper(context, start.tip, ledger, start.catch_up),
      journal_(start.journal),
      followers_(venue_.genesis().all_nodes()),
      fetcher_(context, pool_, ~start.catch_up.seed) {
  std::erase_if(followers_, [&](NodeId node) { return roster_.has(node); });
  for (const auto& [round, bytes] : start.recovered.bulk) {
    if (round <= tip_.round) continue;
    for (Block& block : decode<std::vector<Block>>(bytes).value()) keep(round, std::move(block));
  }
  const ConsensusSetup setup{.venue = venue_,
                             .roster = roster_,
                             .self = context.membership.self,
                             .key = context.membership.keys.signing,
                             .timing = context.timing,
                             .anchor = tip_.anchor(),
                             .nonce = start.catch_up.seed};
  const Memory memory{.forgotten = start.recovered.forgotten, .notes = std::move(start.recovered.notes)};
  consensus_ = make_consensus(setup, memory, *this, context.drops);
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
                 [&](const ConsensusMessage& one) { consensus_->receive(from, one.bytes, now); },
                 [&](const SignedReport& report) { failovers_.receive(from, report); },
                 [&](const Status& status) { failovers_.hear(from, status.claim, now); },
                 [&](const Piece& piece) { fetcher_.receive(from, piece, now); },
                 [&](const Transaction& transaction) { proposals_.add(transaction, tip_.venue_nonce); },
                 [&](const Equivocation& evidence) { consider(evidence); },
                 [](const auto&) {},
             },
             message);
}

Time Voter::tick(Time now) {
  Time due = Keeper::tick(now);
  if (followed_.height != tip_.height) consensus_->advance(tip_.anchor());
  follow_tip();
  due = std::min(due, watch_sequencer(now));
  confirmed_ = confirmed_ || log_is_confirmed();
  if (!confirmed_) return due;

  // A report is for one round, so each new round needs one, and that may be just what the leader waits for.
  report_if_due(now);
  Time consensus_due = never;
  do {
    failovers_.tick(now);
    consensus_due = consensus_->tick(now);
  } while (report_if_due(now));
  journal_.release(ledger_.durable_round());
  const Time hurry_at = stopped_at_ + context_.timing.heartbeat();
  return std::min(
      {due, consensus_due, failovers_.tick(now), fetcher_.tick(now), hurry_at > now ? hurry_at : never});
}

void Voter::follow_tip() {
  if (followed_.height == tip_.height) return;
  if (followed_.term.tenure != tip_.term.tenure) watch_.new_tenure();
  followed_ = tip_;
  voted_for_.erase(voted_for_.begin(), voted_for_.upper_bound(tip_.round));
  fetcher_.rebase(tip_.term.tenure, tip_.block);
}

// A quorum that has lost its disks, or the only voter with a disk from a backup, would begin a second
// history. The sequencing nodes hold the log too, so such a voter first makes sure that it is not behind
// them.
bool Voter::log_is_confirmed() const {
  size_t behind = 0;
  size_t level = 0;
  for (const NodeId node : venue_.genesis().sequencing_nodes()) {
    const CatchUp::Peer& peer = catch_up_.peers()[node.value];
    if (peer.heard != Time{}) ++(peer.status.height > tip_.height ? behind : level);
  }
  return level > 0 && (behind == 0 || roster_.faults() > 0);
}

Time Voter::watch_sequencer(Time now) {
  const Tip& stream = receiver_.tip();
  const StreamPosition end{.tenure = stream.term.tenure, .block = stream.block};
  const auto& held = receiver_.blocks();
  if (std::exchange(seen_block_, end) != end && !held.empty()) watch_.closed(stream.time, latest(now), now);
  return watch_.tick(!held.empty() && held.front().block->header.time <= latest(now), now);
}

bool Voter::suspects_sequencer() const {
  return tip_.term.tenure == Tenure{} || watch_.suspects() || receiver_.convicted() ||
         failovers_.resigned(tip_.term);
}

bool Voter::report_if_due(Time now) {
  if (!suspects_sequencer()) {
    failovers_.resume();
    return false;
  }
  if (!failovers_.stop(receiver_, tip_, consensus_->status().round, latest(now), now)) return false;
  stopped_at_ = now;
  return true;
}

Proposals::Slot Voter::slot_after(const Pending& pending, u64 round, Time now) const {
  Proposals::Slot slot{.parent = tip_, .round = round, .latest = latest(now), .now = now};
  for (const ConsensusBlock* block : pending) slot.parent.advance(venue_, *block);
  return slot;
}

bool Voter::has_work(const Pending& pending, u64 round, Time now) {
  return proposals_.has_work(slot_after(pending, round, now));
}

std::optional<ConsensusBlock> Voter::build(const Pending& pending, u64 round, bool even_empty, Time now) {
  // Cut off from a sequencer that the others hear, it has nothing to propose and would only make them wait.
  const Tenure tenure = tip_.term.tenure;
  const bool alone = failovers_.stopped_for(tenure, round) && !failovers_.has_quorum(tenure, round) &&
                     now >= stopped_at_ + context_.timing.heartbeat();
  return proposals_.build(slot_after(pending, round, now), even_empty || alone);
}

Verdict Voter::verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) {
  Chain blocks;
  const Verdict verdict = proposals_.verify(slot_after(pending, block.round, now), block, leader, blocks);
  if (verdict != Verdict::valid || blocks.empty()) return verdict;
  journal_.keep(block.round, blocks);
  if (block.reports.empty()) {
    compare(block.ranges.front());
  } else {
    keep(block.round, *blocks.back());  // it may have been cut just now
  }
  for (BlockPtr& one : blocks) voted_for_.emplace(block.round, std::move(one));
  return verdict;
}

bool Voter::holds(const ConsensusBlock& block) const {
  return block.ranges.empty() || !pool_.walk(blocks_of(venue_, block.ranges.front())).missing;
}

bool Voter::decide(const Decision& decision, Time now) {
  std::optional<Chain> blocks = Chain{};
  for (const BlockRange& range : decision.block.ranges)
    blocks = fetcher_.get(blocks_of(venue_, range), context_.membership.self, context_.timing.grace(), now);
  if (!blocks || !ledger_.has_room()) return false;
  context_.send_to(followers_, decision);
  commit({.decision = decision, .blocks = std::move(*blocks)}, now);
  follow_tip();
  return true;
}

void Voter::sync() {
  context_.sender.flush();  // what need not wait for the disk does not
  journal_.sync();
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
  const NodeId sequencer = tip_.term.sequencer;
  if (first.header.tenure != tip_.term.tenure || (receiver_.convicted() && accusations_.contains(sequencer)))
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
