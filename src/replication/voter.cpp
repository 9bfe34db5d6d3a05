#include "replication/voter.hpp"

#include <ranges>

namespace sunbook {

Voter::Voter(const PeerContext& context, Track& track, const Start& start)
    : Keeper(context, track),
      memory_(start.memory),
      accusations_(start.accusations),
      registrar_(start.registrar),
      log_(start.log),
      fetcher_(context, pool_, roster_.voters, start.seed) {
  for (BlockReceiver& receiver : receivers_)
    wardens_.emplace_back(
        context, roster_,
        Warden::Sources{
            .receiver = receiver, .pool = pool_, .fetcher = fetcher_, .accusations = accusations_},
        tip().timing(venue_, context.timing).seal_timeout());
  auto [remembered, blocks] = memory_.inherit(tip(), context.membership.self);
  for (auto& [round, block] : blocks) keep(round, std::move(block));

  const ConsensusSetup setup{.venue = venue_,
                             .roster = roster_,
                             .self = context.membership.self,
                             .key = context.membership.keys.signing,
                             .timing = context.timing,
                             .anchor = tip().anchor(),
                             .nonce = start.seed,
                             .vote_secret = context.membership.keys.voting,
                             .parameters = tip().electorate().parameters,
                             .tuning = start.tuning,
                             .telemetry = &start.telemetry};
  consensus_ = make_consensus(setup, remembered, *this, context.drops);
  confirmed_ = consensus_->status().remembers && is_dispensable();
}

void Voter::keep(u64 round, Block block) {
  const Hash header = venue_.digest(block.header);
  voted_for_.emplace(round, pool_.add(header, std::move(block)));
}

void Voter::receive(NodeId from, const PeerMessage& message, Time now) {
  if (in_stream(from, message)) warden_of(group_of_node(from)).heard();
  Keeper::receive(from, message, now);
  std::visit(Overloaded{
                 [&](const ConsensusMessage& one) {
                   if (one.epoch == epoch_ && roster_.has(from)) consensus_->receive(from, one.bytes, now);
                   if (one.epoch == epoch_ && context_.membership.is_far(from))
                     note_stranger(from, one.bytes);
                 },
                 [&](const SignedReport& one) {
                   if (one.report.epoch == epoch_ && roster_.has(from) && knows(one.report.group))
                     warden_of(one.report.group).failovers().receive(from, one);
                 },
                 [&](const Status& status) { hear(from, status, now); },
                 [&](const Piece& piece) { fetcher_.receive(from, piece, now); },
                 [&](const Transaction& transaction) {
                   if (tip().phase() == Phase::trading && context_.tribunal == nullptr)
                     proposals_.add(transaction, tip().venue_nonce);
                 },
                 [&](const SignedReady& ready) {
                   if (tip().phase() == Phase::trading && !tip().plan.go && ready.node == from)
                     proposals_.add(ready);
                 },
                 [&](const Equivocation& evidence) {
                   if (const GroupId group = evidence.first.header.group; knows(group))
                     warden_of(group).consider(evidence);
                 },
                 [](const auto&) {},
             },
             message);
}

bool Voter::knows(GroupId group) const {
  if (group.value >= wardens_.size()) context_.drops.count(Drop::malformed);
  return group.value < wardens_.size();
}

void Voter::hear(NodeId from, const Status& status, Time now) {
  const bool in_window = status.window && status.window->epoch == epoch_;
  if (crew_.members.has(from))
    warden_of(group_of_node(from))
        .failovers()
        .hear(from, in_window ? status.window->claim : status.claim, now);
}

Time Voter::tick(Time now) {
  if (followed_round_ != tip().round) consensus_->advance(tip().anchor());
  follow_tip();
  if (context_.tribunal != nullptr) follow_rota();
  Time due = ask_for_gaps(now);
  for (Warden& warden : wardens_) due = std::min(due, warden.watch(proposals_.armed(), latest(now), now));
  confirmed_ = confirmed_ || log_is_confirmed();
  if (!confirmed_) return due;

  // A report is for one round, so each new round needs one, and that may be just what the leader waits for.
  report_if_due(now);
  Time consensus_due = never;
  do {
    tick_failovers(now);
    consensus_due = consensus_->tick(now);
  } while (report_if_due(now));
  return std::min({due, consensus_due, tick_failovers(now), fetcher_.tick(now)});
}

// A leader must hold the keys, so it is of no operator that sequences, as long as that leaves a choice.
void Voter::follow_rota() {
  const chain::Rota& rota = context_.tribunal->rota();
  const auto sequences = [&](NodeId voter) {
    return std::ranges::any_of(tip().groups, [&](const GroupTip& group) {
      return group.term.tenure != Tenure{} &&
             venue_.node(group.term.sequencer).seat == venue_.node(voter).seat;
    });
  };
  std::vector<NodeId> leaders = roster_.voters;
  std::erase_if(leaders, [&](NodeId voter) { return rota.jailed.has(voter); });
  if (std::ranges::count_if(leaders, std::not_fn(sequences)) >= 2) std::erase_if(leaders, sequences);
  consensus_->restrict(leaders.empty() ? roster_.voters : leaders, rota.barred);
  for (const GroupId group : venue_.groups()) warden_of(group).examine(setting_after(venue_, tip(), group));
  charge_suspects();
}

void Voter::charge_suspects() {
  const auto& suspect = proposals_.annexer()->suspect();
  if (!suspect || suspect->round <= tip().round) return;
  for (const NodeId voter : roster_.voters) {
    if (venue_.node(voter).seat == suspect->proof.disclosure.sequencer ||
        context_.tribunal->has_charged(voter, epoch_, chain::Offence::wrong_exclusion))
      continue;
    if (auto vote = consensus_->endorsement(voter, suspect->round)) {
      chain::WrongExclusion proof = suspect->proof;
      proof.ballot = {.voter = voter, .vote = std::move(*vote)};
      context_.tribunal->charge(voter, epoch_, std::move(proof));
    }
  }
}

void Voter::note_stranger(NodeId from, ByteView message) const {
  if (context_.tribunal == nullptr ||
      context_.tribunal->has_charged(from, epoch_, chain::Offence::cross_home_vote))
    return;
  const auto vote = vote_in(message);
  const auto cast = vote ? read_vote(venue_, from, *vote) : std::nullopt;
  if (cast && cast->epoch == epoch_)
    context_.tribunal->charge(from, epoch_, chain::CrossHomeVote{{.voter = from, .vote = *vote}});
}

void Voter::follow_tip() {
  if (std::exchange(followed_round_, tip().round) == tip().round) return;
  for (const GroupTip& group : tip().groups) warden_of(group.group).follow(group);
  voted_for_.erase(voted_for_.begin(), voted_for_.upper_bound(tip().round));
  fetcher_.rebase(tip());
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
  return level > 0 && (behind == 0 || is_dispensable());
}

bool Voter::suspects_a_sequencer(Time now) const {
  return std::ranges::any_of(wardens_, [&](const Warden& warden) { return warden.suspects(now); });
}

bool Voter::report_if_due(Time now) {
  bool signed_one = false;
  for (Warden& warden : wardens_)
    signed_one |= warden.report_if_due(consensus_->status().round, latest(now), now);
  return signed_one;
}

Time Voter::tick_failovers(Time now) {
  Time due = never;
  for (Warden& warden : wardens_) due = std::min(due, warden.failovers().tick(now));
  return due;
}

Proposals::Slot Voter::slot_after(const Pending& pending, u64 round, Time now) const {
  Proposals::Slot slot{
      .parent = tip(), .round = round, .latest = latest(now), .now = now, .pending = pending};
  for (const ConsensusBlock* block : pending) slot.parent.advance(venue_, *block);
  return slot;
}

bool Voter::has_work(const Pending& pending, u64 round, Time now) {
  return proposals_.has_work(slot_after(pending, round, now));
}

std::optional<ConsensusBlock> Voter::build(const Pending& pending, u64 round, bool even_empty, Time now) {
  // Cut off from a sequencer that the others hear, it has nothing to propose and would only make them wait.
  const bool alone = std::ranges::any_of(tip().groups, [&](const GroupTip& group) {
    return warden_of(group.group).failovers().is_alone(group.term.tenure, round, now);
  });
  return proposals_.build(slot_after(pending, round, now), even_empty || alone);
}

Verdict Voter::verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) {
  Chain blocks;
  const Verdict verdict = proposals_.verify(slot_after(pending, block.round, now), block, leader, blocks);
  if (verdict != Verdict::valid || blocks.empty()) return verdict;
  memory_.keep(block.round, blocks);
  for (const BlockRange& range : block.ranges) {
    const GroupId group = group_of(range);
    if (find_group(block.reports, group) == nullptr) {
      warden_of(group).compare(range);
      continue;
    }
    // A cut block and the voters' own may have been made just now.
    for (const BlockPtr& one : of_group(blocks, group) | std::views::reverse | std::views::take(2))
      keep(block.round, *one);
  }
  for (BlockPtr& one : blocks) voted_for_.emplace(block.round, std::move(one));
  return verdict;
}

// The block is unchecked, and might name one range thousands of times.
bool Voter::holds(const ConsensusBlock& block) const {
  return has_one_at_most(venue_, block.ranges) &&
         std::ranges::none_of(block.ranges, [&](const BlockRange& range) {
           return pool_.walk(blocks_of(venue_, range)).missing.has_value();
         });
}

Bytes Voter::payload_of(const ConsensusBlock& block) const {
  if (!holds(block)) return {};
  Chain blocks;
  for (const BlockRange& range : block.ranges)
    blocks.append_range(pool_.walk(blocks_of(venue_, range)).found);
  return blocks.empty() ? Bytes{} : encode(blocks);
}

bool Voter::take_payload(const ConsensusBlock& block, ByteView payload) {
  Chain taken;
  for (Block& one : decode<std::vector<Block>>(payload).value_or(std::vector<Block>{})) {
    if (!knows(one.header.group) || !check_entries(one)) return false;
    const Hash header = venue_.digest(one.header);
    taken.push_back(pool_.add(header, std::move(one)));
  }
  if (!holds(block)) return false;
  for (BlockPtr& one : taken) voted_for_.emplace(block.round, std::move(one));
  return true;
}

// Every group is asked, so that their downloads go on side by side.
std::optional<Chain> Voter::fetch(const ConsensusBlock& block, Time now) {
  Chain blocks;
  bool whole = true;
  for (const BlockRange& range : block.ranges) {
    const auto chain =
        fetcher_.get(blocks_of(venue_, range), context_.membership.self, context_.timing.grace(), now);
    if (chain) blocks.append_range(*chain);
    whole = whole && chain;
  }
  return whole ? std::optional(std::move(blocks)) : std::nullopt;
}

bool Voter::secure(const ConsensusBlock& block, Time now) {
  const auto blocks = fetch(block, now);
  if (!blocks) return false;
  memory_.keep(block.round, *blocks);
  for (const BlockPtr& one : *blocks) voted_for_.emplace(block.round, one);
  return true;
}

bool Voter::decide(const Decision& decision, Time now) {
  auto blocks = can_commit() ? fetch(decision.block, now) : std::nullopt;
  if (!blocks) return false;
  // A voter whose own stream has forked may be too slow to vote, and yet holds the proof.
  for (const BlockRange& range : decision.block.ranges) {
    if (find_group(decision.block.reports, group_of(range)) == nullptr)
      warden_of(group_of(range)).compare(range);
  }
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
  if (const auto misdeed = read_misdeed(venue_, voter, proof))
    registrar_.file(Indictment{.misdeed = *misdeed, .proof = {std::from_range, proof}}, log_.tip());
  auto votes = context_.tribunal != nullptr ? votes_of(proof) : std::nullopt;
  if (!votes) return;
  auto& [first, second] = *votes;
  context_.tribunal->charge(voter, epoch_,
                            chain::DoubleVote{{voter, std::move(first)}, {voter, std::move(second)}});
}

ConsensusStatus Voter::status() const {
  ConsensusStatus status = consensus_->status();
  status.voting = status.voting && confirmed_;
  return status;
}

}  // namespace sunbook
