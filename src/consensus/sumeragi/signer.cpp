#include "consensus/sumeragi/signer.hpp"

namespace sunbook::sumeragi {

namespace {

// No slot comes after this one, so it bars nothing.
constexpr Floor no_floor{~u64{0}};

}  // namespace

Signer::Signer(const ConsensusSetup& setup, ConsensusHost& host, const Memory& memory)
    : setup_(setup), host_(host), forgotten_slot_(slot_of(memory.forgotten)), highest_(memory.forgotten) {
  // A journal forgets nothing before it has been given a floor.
  if (memory.forgotten > 0 || memory.whole) floor_ = no_floor;
  if (memory.whole) host_.note(next_slot(setup_.anchor.round), encode(Note{no_floor}));
}

void Signer::restore(const Vote& vote) {
  signed_.emplace(vote.round, vote.step);
  if (vote.step == Step::commit) {
    Vote& last = commits_[slot_of(vote.round)];
    if (vote.round >= last.round) last = vote;
  }
  highest_ = std::max(highest_, vote.round);
}

bool Signer::is_barred(u64 round) const {
  if (!floor_ || slot_of(round) <= forgotten_slot_) return true;
  return floor_->round != no_floor.round && (round <= floor_->round || round == next_slot(floor_->round));
}

bool Signer::is_in_doubt(u64 round) const {
  return is_barred(round) ||
         (floor_->round != no_floor.round && slot_of(round) <= slot_of(floor_->round) + 1);
}

std::optional<Vote> Signer::committed(u64 round) const {
  const auto found = commits_.find(slot_of(round));
  return found == commits_.end() ? std::nullopt : std::optional(found->second);
}

u64 Signer::reached(u64 round) const {
  const auto after = signed_.lower_bound({next_slot(round), Step::prepare});
  return after != signed_.begin() && slot_of(std::prev(after)->first) == slot_of(round)
             ? std::prev(after)->first
             : 0;
}

// No two votes for a new view can contradict each other, so those need no floor.
bool Signer::may_sign(Step step, u64 round) const {
  if (!floor_ || signed_.contains({round, step}) || reached(round) > round) return false;
  return step == Step::new_view || !is_barred(round);
}

SignedVote Signer::sign(Step step, u64 round, const Hash& block, const Hash& root) {
  invariant(may_sign(step, round));
  const Vote vote{.epoch = setup_.roster.epoch,
                  .instance = setup_.roster.instance,
                  .step = step,
                  .round = round,
                  .block = block,
                  .root = root};
  const SignedVote signed_vote{
      .vote = vote,
      .signature = setup_.venue.scheme().aggregates().sign(setup_.vote_secret, setup_.venue.digest(vote))};
  restore(vote);
  host_.note(round, encode(Note{signed_vote}));
  return signed_vote;
}

const SignedHead& Signer::propose(u64 round, const Hash& block, const std::optional<Certificate>& justify) {
  invariant(may_propose(round));
  const ProposalHead head{.epoch = setup_.roster.epoch,
                          .instance = setup_.roster.instance,
                          .round = round,
                          .block = block,
                          .justify = justify};
  const SignedHead& made =
      proposals_[round] = {.head = head, .signature = setup_.venue.sign(setup_.key, head)};
  host_.note(round, encode(Note{made}));
  return made;
}

const SignedHead* Signer::proposal(u64 round) const {
  const auto found = proposals_.find(round);
  return found == proposals_.end() ? nullptr : &found->second;
}

Recalled Signer::answer(const Recall& recall, u64 final_round) const {
  return {.nonce = recall.nonce, .reached = std::max(highest_, final_round)};
}

void Signer::hear(NodeId from, const Recalled& answer) {
  if (answer.nonce == setup_.nonce && !floor_) answers_.try_emplace(from, answer.reached);
}

// This voter entered a view only after a quorum had voted for it, and a slot only after a quorum had voted in
// the one before. Any others who make a quorum with it include one of those. If that one lies, two have
// failed.
void Signer::recall(u64 round, u64 final_round) {
  if (floor_) return;
  NodeSet heard;
  heard.add(setup_.self);
  Floor floor{final_round};
  for (const auto& [voter, reached] : answers_) {
    if (reached > round + 1) continue;  // no certificate backs it yet, and a liar could silence us for good
    heard.add(voter);
    floor.round = std::max(floor.round, reached);
  }
  if (!setup_.roster.suffices(heard)) return;
  host_.note(next_slot(floor.round), encode(Note{floor}));
  floor_ = floor;
}

void Signer::forget_before(u64 round) {
  signed_.erase(signed_.begin(), signed_.lower_bound({round, Step::prepare}));
  proposals_.erase(proposals_.begin(), proposals_.lower_bound(round));
  commits_.erase(commits_.begin(), commits_.lower_bound(slot_of(round)));
}

}  // namespace sunbook::sumeragi
