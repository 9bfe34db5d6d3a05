// The voting rules.
#include "consensus/simplex/simplex.hpp"

namespace sunbook::simplex {
namespace {

// With nothing to propose for this long, a leader proposes an empty block, so that no view lasts for ever.
constexpr Duration idle_view = idle_block_interval * 2;
constexpr u64 most_doublings = 6;
// Further behind than this, a voter leaves the catching up to its host.
constexpr u64 most_undelivered = 64;

}  // namespace

Simplex::Simplex(ConsensusSetup setup, const Memory& memory, ConsensusHost& host, Drops& drops)
    : setup_(std::move(setup)),
      host_(host),
      drops_(drops),
      tally_(setup_, host, drops),
      signer_(setup_, host, memory),
      tree_(setup_.venue, tally_, setup_.anchor) {
  restore(memory);
  enter(std::max(memory.forgotten + 1, signer_.last_voted()));
  advance(setup_.anchor);
  heard_in_.fill(view_);
  skipped_ = 0;
}

Time Simplex::tick(Time now) {
  Time due = never;
  for (bool again = true; again;) {
    tree_.clear_need();
    signer_.recall(view_, tree_.anchor().round);
    count_votes(now);
    deliver(now);
    due = act(now);
    again = !unsynced_.empty();
    if (again) release_votes(now);
  }
  return std::min(due, repeat_if_stuck(now));
}

// Not even this voter counts a vote until it is synced, since a torn write could still take its data.
void Simplex::release_votes(Time now) {
  host_.sync();
  for (const SignedVote& vote : std::exchange(unsynced_, {})) {
    broadcast(vote);
    tally_.add(setup_.self, vote, now);
  }
}

void Simplex::count_votes(Time now) {
  for (const Certificate& certificate : tally_.certify(now)) {
    if (signer_.remembers()) host_.note(certificate.vote.view, encode(Note{certificate}));
    adopt(certificate);
  }
}

void Simplex::adopt(const Certificate& certificate) {
  const Vote& vote = certificate.vote;
  tally_.keep(certificate);
  if (vote.kind == VoteKind::notarize) to_finalize_.push_back(vote);
  if (vote.kind == VoteKind::nullify) ++skipped_;
  if (vote.kind == VoteKind::finalize && (!last_finalization_ || vote.view > last_finalization_->vote.view))
    last_finalization_ = certificate;
  enter(vote.view + 1);
}

void Simplex::enter(View view) {
  if (view <= view_) return;
  view_ = view;
  progress_ = {};
}

void Simplex::deliver(Time now) {
  while (const Certificate* finalization = tally_.first_finalization()) {
    const std::vector<Decision> decisions = tree_.decisions(*finalization);
    if (decisions.empty()) return;
    for (const Decision& decision : decisions) {
      if (!host_.decide(decision, now)) return;
      const ConsensusBlock& block = decision.block;
      advance({.height = block.height, .round = block.round, .id = id_of(setup_.venue, block)});
    }
  }
}

void Simplex::advance(const Anchor& anchor) {
  tree_.advance(anchor);
  tally_.forget_through(anchor.round);
  signer_.forget_through(anchor.round);
  proposals_.erase(proposals_.begin(), proposals_.upper_bound(anchor.round));
  enter(anchor.round + 1);
  stuck_since_ = never;
}

// Returns when it next has something to do.
Time Simplex::act(Time now) {
  for (const Vote& notarized : std::exchange(to_finalize_, {})) {
    if (signer_.may_sign(VoteKind::finalize, notarized.view) &&
        tally_.certificate(notarized.view, VoteKind::finalize) == nullptr) {
      unsynced_.push_back(
          signer_.sign(VoteKind::finalize, notarized.view, notarized.height, notarized.block));
    }
  }
  progress_.entered = std::min(progress_.entered, now);
  if (far_behind()) return never;

  Time due = never;
  bool give_up = hopeless();
  if (signer_.may_sign(VoteKind::notarize, view_)) {
    if (const auto pending = tree_.ancestry(view_, std::nullopt); pending && !proposals_.contains(view_)) {
      if (host_.has_work(*pending, view_, now)) progress_.work_since = std::min(progress_.work_since, now);
      if (leader(view_) == setup_.self && !give_up) due = propose(*pending, now);
    }
    const Verdict verdict = proposals_.contains(view_) ? consider_proposal(now) : Verdict::waiting;
    if (verdict == Verdict::invalid || verdict == Verdict::hopeless) give_up = true;
  } else if (tally_.vote(setup_.self, view_, VoteKind::notarize) == nullptr) {
    give_up = true;  // it cannot help this view, and should not make the others wait
  }
  if (!signer_.may_sign(VoteKind::nullify, view_) || !unsynced_.empty()) return due;
  if (!give_up && now < deadline()) return std::min(due, deadline());
  unsynced_.push_back(signer_.sign(VoteKind::nullify, view_));
  return never;
}

Time Simplex::propose(const Pending& pending, Time now) {
  // A block whose finalize votes fell short becomes final only through a child.
  const bool waits = !std::ranges::all_of(pending, &ConsensusBlock::empty);
  const Time empty_at = progress_.entered + (waits ? setup_.timing.silence / 2 : idle_view);
  const auto block = host_.build(pending, view_, now >= empty_at, now);
  if (!block) return now < empty_at ? empty_at : never;
  take(setup_.self, *block);
  broadcast(*block);
  return never;
}

Verdict Simplex::consider_proposal(Time now) {
  progress_.work_since = std::min(progress_.work_since, now);
  const Hash& id = proposals_.at(view_);
  const ConsensusBlock& block = *tree_.find(id);
  const auto pending = tree_.ancestry(view_, block.parent);
  const Verdict verdict = pending ? host_.verify(*pending, block, leader(view_), now) : Verdict::waiting;
  if (verdict == Verdict::invalid) drops_.count(Drop::invalid);
  if (verdict == Verdict::valid) {
    host_.note(view_, encode(Note{block}));
    unsynced_.push_back(signer_.sign(VoteKind::notarize, view_, block.height, id));
    progress_.voted = now;
  }
  return verdict;
}

// Only the views of a voter that may not lead are dealt out anew, so voters who differ on that agree on the
// rest.
NodeId Simplex::leader(View view) const {
  const auto& [voters, leaders] = std::tie(setup_.roster.voters, setup_.roster.leaders);
  const NodeId in_turn = voters[view % voters.size()];
  return std::ranges::binary_search(leaders, in_turn) ? in_turn
                                                      : leaders[view / voters.size() % leaders.size()];
}

void Simplex::restrict(std::vector<NodeId> leaders, const NodeSet& barred) {
  setup_.roster.leaders = std::move(leaders);
  barred_ = barred;
}

std::optional<Bytes> Simplex::endorsement(NodeId voter, u64 round) const {
  const SignedVote* vote = tally_.vote(voter, round, VoteKind::notarize);
  return vote != nullptr ? std::optional(encode(*vote)) : std::nullopt;
}

bool Simplex::silent(NodeId voter) const {
  return voter != setup_.self && heard_in_[voter.value] + setup_.roster.voters.size() < view_;
}

// Whether the view can be given up without waiting for its timeout.
bool Simplex::hopeless() const {
  const auto nullified = [&](NodeId voter) {
    return tally_.vote(voter, view_, VoteKind::nullify) != nullptr;
  };
  if (!proposals_.contains(view_) && (silent(leader(view_)) || nullified(leader(view_)))) return true;
  const std::vector<NodeId>& voters = setup_.roster.voters;
  const auto lost =
      std::ranges::count_if(voters, [&](NodeId voter) { return nullified(voter) || silent(voter); });
  return std::ranges::any_of(voters, nullified) && std::cmp_greater(lost, setup_.roster.faults());
}

// Timeouts double whenever more views have failed than faulty leaders can explain.
Time Simplex::deadline() const {
  const u64 failed = view_ - 1 - tree_.anchor().round;
  const Duration patience =
      setup_.timing.silence * (u64{1} << std::min(failed / (setup_.roster.faults() + 1), most_doublings));
  if (progress_.voted != never) return progress_.voted + patience;
  return std::min(progress_.work_since, progress_.entered + idle_view) + patience;
}

bool Simplex::far_behind() const {
  return last_finalization_ && last_finalization_->vote.height > tree_.anchor().height + most_undelivered;
}

void Simplex::broadcast(const Message& message) {
  const Bytes bytes = encode(message);
  for (const NodeId voter : setup_.roster.voters) {
    if (voter != setup_.self) host_.send(voter, bytes);
  }
}

ConsensusStatus Simplex::status() const {
  return {.round = view_,
          .skipped_rounds = skipped_,
          .remembers = signer_.remembers(),
          .voting = signer_.may_sign(VoteKind::notarize, view_ + 1) && !far_behind()};
}

}  // namespace sunbook::simplex
