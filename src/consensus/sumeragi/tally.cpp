#include "consensus/sumeragi/tally.hpp"

namespace sunbook::sumeragi {

bool Tally::well_formed(const Vote& vote) const {
  return vote.epoch == setup_.roster.epoch && vote.instance == setup_.roster.instance &&
         vote.step <= Step::new_view &&
         (vote.step != Step::new_view ||
          (view_of(vote.round) > 0 && vote.block == Hash{} && vote.root == Hash{}));
}

void Tally::add(NodeId voter, const SignedVote& vote, Time now) {
  const Place place{vote.vote.round, vote.vote.step};
  Ballot ballot{.vote = vote, .checked = voter == setup_.self};
  const auto [earlier, added] = ballots_[place].try_emplace(voter, ballot);
  if (added) {
    if (std::vector<Vote>& votes = changed_[place]; !std::ranges::contains(votes, vote.vote))
      votes.push_back(vote.vote);
  } else if (!accused_.has(voter) && conflict(earlier->second.vote.vote, vote.vote) &&
             check(voter, ballot, now) && check(voter, earlier->second, now)) {
    accuse(voter, TwoVotes{.first = earlier->second.vote, .second = vote});
  }
}

bool Tally::check(NodeId voter, Ballot& ballot, Time now) {
  if (!ballot.checked && !muted(voter, now)) {
    ballot.checked = is_signed(setup_.venue, voter, ballot.vote);
    if (!ballot.checked) mute(voter, now);
  }
  return ballot.checked;
}

void Tally::accuse(NodeId voter, const Proof& proof) {
  if (accused_.has(voter)) return;
  accused_.add(voter);
  host_.accuse(voter, encode(proof));
}

void Tally::mute(NodeId voter, Time now) {
  drops_.count(Drop::bad_signature);
  muted_until_[voter.value] = now + setup_.timing.leisure() * 10;
}

std::optional<Certificate> Tally::certify(u64 slot, const std::function<bool(const Vote&)>& wanted,
                                          Time now) {
  while (!changed_.empty() && slot_of(changed_.begin()->first.first) <= slot) {
    const auto changed = changed_.extract(changed_.begin());
    for (const Vote& vote : changed.mapped()) {
      if (auto made = wanted(vote) ? add_up(ballots_[changed.key()], vote, now) : std::nullopt) return made;
    }
  }
  return std::nullopt;
}

std::optional<Certificate> Tally::add_up(std::map<NodeId, Ballot>& ballots, const Vote& vote, Time now) {
  const Roster& roster = setup_.roster;
  for (const bool one_by_one : {false, true}) {
    Certificate made{.vote = vote};
    std::vector<VoteSignature> signatures;
    for (auto& [voter, ballot] : ballots) {
      if (ballot.vote.vote != vote ||
          !(one_by_one ? check(voter, ballot, now) : ballot.checked || !muted(voter, now)))
        continue;
      made.signers.add(voter);
      signatures.push_back(ballot.vote.signature);
      if (signatures.size() >= roster.least_voters && roster.weight(made.signers) >= roster.quorum()) break;
    }
    if (!roster.suffices(made.signers)) break;
    const auto sum = setup_.venue.scheme().aggregates().join(signatures);
    made.signature = sum.value_or(VoteSignature{});
    if (sum && (one_by_one || roster.voters.size() == 1 || certifies(setup_.venue, roster, made)))
      return made;
  }
  return std::nullopt;
}

const SignedVote* Tally::vote(NodeId voter, u64 round, Step step) const {
  const auto ballots = ballots_.find({round, step});
  if (ballots == ballots_.end()) return nullptr;
  const auto found = ballots->second.find(voter);
  return found == ballots->second.end() ? nullptr : &found->second.vote;
}

NodeSet Tally::voters_for(u64 round, Step step) const {
  const auto ballots = ballots_.find({round, step});
  return ballots == ballots_.end() ? NodeSet{} : NodeSet::of(ballots->second | std::views::keys);
}

u64 Tally::wished(u64 round) const {
  std::vector<std::pair<u64, u64>> ahead;
  for (const NodeId voter : setup_.roster.voters) {
    if (const u64 wish = wishes_[voter.value]; wish > round && slot_of(wish) == slot_of(round))
      ahead.emplace_back(wish, setup_.roster.weight(voter));
  }
  std::ranges::sort(ahead, std::greater{});
  u64 sum = 0;
  for (const auto& [wish, weight] : ahead) {
    if (sum += weight; sum > setup_.roster.faults()) return wish;
  }
  return 0;
}

void Tally::forget_before(u64 round) {
  const Place first{round, Step::prepare};
  ballots_.erase(ballots_.begin(), ballots_.lower_bound(first));
  changed_.erase(changed_.begin(), changed_.lower_bound(first));
}

}  // namespace sunbook::sumeragi
