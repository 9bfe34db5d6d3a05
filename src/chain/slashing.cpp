// What the voters say of the state and of each other, and what it costs.
#include "chain/rules.hpp"
#include "chain/verdict.hpp"
#include "core/ratio.hpp"

namespace sunbook::chain {

namespace {

struct Penalty {
  u64 operator_ppm{};
  u64 sequencer_ppm{};
  bool jails = true;
};

Penalty penalty_for(const Parameters& parameters, Offence offence) {
  switch (offence) {
    case Offence::equivocation: return {parameters.equivocation_slash_ppm, million};
    case Offence::double_vote: return {parameters.double_vote_slash_ppm};
    case Offence::fence_violation: return {0, parameters.fence_slash_ppm};
    case Offence::cross_home_vote: return {parameters.cross_home_slash_ppm, 0, false};
    case Offence::double_commit: return {parameters.double_commit_slash_ppm};
    case Offence::censorship: return {0, parameters.censorship_slash_ppm};
    case Offence::wrong_exclusion: return {parameters.exclusion_slash_ppm};
    case Offence::bad_post: return {parameters.bad_post_slash_ppm};
    case Offence::handoff_withheld: break;  // a crash looks just the same
  }
  return {.jails = false};
}

}  // namespace

Reason convict(Step& step, const Charge& charge, AccountId reporter) {
  State& state = step.state;
  if (state.convictions.find(charge) != nullptr) return Reason::already_done;
  const Penalty penalty = penalty_for(state.parameters, charge.offence);
  const Operator& guilty = state.operators[charge.owner];
  Amount slashed;
  for (const auto& [bond, ppm] :
       {std::pair{guilty.bond, penalty.operator_ppm}, {guilty.sequencer_bond, penalty.sequencer_ppm}}) {
    const Amount part{scale(state.free(bond).value, ppm, million)};
    step.transfer(bond, insurance_fund, bond_asset, part);
    slashed += part;
  }
  if (reporter != AccountId{})
    step.transfer(insurance_fund, reporter, bond_asset,
                  {scale(slashed.value, state.parameters.reporter_share_ppm, million)});
  if (penalty.jails && can_spare(state, guilty.seat, step.at.epoch)) jail(step, charge.owner);
  for (const Epoch epoch : {state.last_epoch, state.epoch}) {
    if (state.epochs.find(epoch) != nullptr &&
        (charge.offence != Offence::handoff_withheld || epoch == charge.epoch))
      share_of(step, epoch, charge.owner).forfeits = 1;
  }
  state.convictions.edit(charge) = {.height = step.at.height, .slashed = slashed, .reporter = reporter};
  return Reason::ok;
}

Outcome act(Step& step, const Accuse& accuse) {
  // It can take a whole epoch's hashes to refute. Each operator has its own ration, so nobody can use up
  // another's.
  Throttle& trials = step.signer.kind == SignerKind::node
                         ? step.state.operators[step.state.nodes[step.signer.id].owner].trials
                         : step.state.trials;
  if (std::holds_alternative<WrongExclusion>(accuse.evidence) &&
      !trials.admit(step.at.time, millis(500), seconds(1)))
    return {Reason::rate_limited};
  const auto charge = weigh(step.venue, step.state, accuse.evidence);
  return {charge ? convict(step, *charge, step.account) : charge.error()};
}

// The votes that are on the chain are the certificate.
Outcome act(Step& step, const CommitVote& vote) {
  State& state = step.state;
  const NodeId voter = step.node();
  const CommitRecord* known = state.commits.find(vote.commit.second);
  const EpochRecord* epoch = known != nullptr ? state.epochs.find(known->commit.epoch) : nullptr;
  if (epoch == nullptr) return {Reason::too_old};
  if (!epoch->crew.members.has(voter)) return {Reason::not_allowed};
  if (!step.venue.signed_by(voter, vote.commit, vote.signature)) return {Reason::bad_signature};

  const Hash digest = step.venue.digest(vote.commit);
  const Hash agreed = step.venue.digest(known->commit);
  const u8 owner = state.nodes[voter.value].owner;
  const auto dissent = std::ranges::find(known->dissents, voter, &CommitRecord::Dissent::voter);
  if (dissent != known->dissents.end() ||
      std::ranges::contains(known->signatures, voter, &VoterSignature::voter)) {
    if (digest == (dissent != known->dissents.end() ? dissent->digest : agreed))
      return {Reason::already_done};
    return {
        convict(step, {.epoch = known->commit.epoch, .offence = Offence::double_commit, .owner = owner}, {})};
  }
  CommitRecord& record = state.commits.edit(vote.commit.second);
  if (digest != agreed) {
    record.dissents.push_back({.voter = voter, .digest = digest});
    return {};
  }
  record.signatures.insert(std::ranges::upper_bound(record.signatures, voter, {}, &VoterSignature::voter),
                           {.voter = voter, .signature = vote.signature});
  ++share_of(step, record.commit.epoch, owner).signatures;
  return {};
}

Outcome act(Step& step, const Fairness& fairness) {
  const KeyId& of = fairness.of;
  const EpochRecord* record = step.state.epochs.find(of.epoch);
  if (record == nullptr || of.epoch >= step.at.epoch || of.sequencer.value >= seats ||
      of.sequencer == step.seat() || !record->crew.members.has(step.node()))
    return {Reason::not_allowed};
  if (step.state.fairness.find({of, step.seat()}) != nullptr) return {Reason::already_done};
  step.state.fairness.edit({of, step.seat()}) = fairness;
  return {};
}

}  // namespace sunbook::chain
