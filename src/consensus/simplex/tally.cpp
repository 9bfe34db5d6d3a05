#include "consensus/simplex/tally.hpp"

namespace sunbook::simplex {

bool Tally::well_formed(const Vote& vote) const {
  return vote.epoch == setup_.roster.epoch && vote.instance == setup_.roster.instance &&
         std::ranges::contains(vote_kinds, vote.kind) &&
         (vote.kind != VoteKind::nullify || (vote.height == Height{} && vote.block == Hash{}));
}

void Tally::add(NodeId voter, const SignedVote& vote, Time now) {
  Ballot ballot{.vote = vote, .checked = voter == setup_.self};
  for (const VoteKind kind : vote_kinds) {
    const SignedVote* earlier = this->vote(voter, vote.vote.view, kind);
    if (earlier == nullptr || accused_.contains(voter) || !conflict(earlier->vote, vote.vote)) continue;
    if (!check(voter, ballot, now) || !check(voter, ballots_[{vote.vote.view, kind}].at(voter), now)) return;
    accused_.insert(voter);
    host_.accuse(voter, encode(Conflict{.first = *earlier, .second = vote}));
  }
  const Place place{vote.vote.view, vote.vote.kind};
  if (ballots_[place].try_emplace(voter, ballot).second) changed_.insert(place);
}

bool Tally::check(NodeId voter, Ballot& ballot, Time now) {
  if (!ballot.checked && !muted(voter, now)) {
    ballot.checked = setup_.venue.signed_by(voter, ballot.vote.vote, ballot.vote.signature);
    if (!ballot.checked) mute(voter, now);
  }
  return ballot.checked;
}

void Tally::mute(NodeId voter, Time now) {
  drops_.count(Drop::bad_signature);
  muted_until_[voter.value] = now + setup_.timing.leisure() * 10;
}

std::vector<Certificate> Tally::certify(Time now) {
  std::vector<Certificate> made;
  for (const Place& place : std::exchange(changed_, {})) {
    if (certificates_.contains(place)) continue;
    if (auto certificate = certify(place, now)) made.push_back(std::move(*certificate));
  }
  return made;
}

std::optional<Certificate> Tally::certify(Place place, Time now) {
  auto& ballots = ballots_[place];
  const size_t quorum = setup_.roster.quorum();
  if (ballots.size() < quorum) return std::nullopt;
  const auto winner = std::ranges::find_if(ballots, [&](const auto& one) {
    const auto agrees = [&](const auto& other) { return other.second.vote.vote == one.second.vote.vote; };
    return std::cmp_greater_equal(std::ranges::count_if(ballots, agrees), quorum);
  });
  if (winner == ballots.end()) return std::nullopt;

  Certificate certificate{.vote = winner->second.vote.vote};
  for (const bool checked_before : {true, false}) {
    for (auto& [voter, ballot] : ballots) {
      if (certificate.signatures.size() < quorum && ballot.checked == checked_before &&
          ballot.vote.vote == certificate.vote && check(voter, ballot, now)) {
        certificate.signatures.push_back({.voter = voter, .signature = ballot.vote.signature});
      }
    }
  }
  if (certificate.signatures.size() < quorum) return std::nullopt;
  std::ranges::sort(certificate.signatures, {}, &VoterSignature::voter);
  return certificate;
}

bool Tally::check(NodeId from, const Certificate& certificate, Time now) {
  const bool valid = setup_.roster.certifies(setup_.venue, certificate.vote, certificate.signatures);
  if (!valid) mute(from, now);
  return valid;
}

void Tally::keep(const Certificate& certificate) {
  certificates_.try_emplace({certificate.vote.view, certificate.vote.kind}, certificate);
}

const SignedVote* Tally::vote(NodeId voter, View view, VoteKind kind) const {
  const auto ballots = ballots_.find({view, kind});
  if (ballots == ballots_.end()) return nullptr;
  const auto found = ballots->second.find(voter);
  return found == ballots->second.end() ? nullptr : &found->second.vote;
}

const Certificate* Tally::certificate(View view, VoteKind kind) const {
  const auto found = certificates_.find({view, kind});
  return found == certificates_.end() ? nullptr : &found->second;
}

const Certificate* Tally::notarization(View view) const {
  const Certificate* finalization = certificate(view, VoteKind::finalize);
  return finalization != nullptr ? finalization : certificate(view, VoteKind::notarize);
}

const Certificate* Tally::first_finalization() const {
  for (const auto& [place, certificate] : certificates_) {
    if (place.second == VoteKind::finalize) return &certificate;
  }
  return nullptr;
}

void Tally::forget_through(View view) {
  const Place next{view + 1, vote_kinds.front()};
  ballots_.erase(ballots_.begin(), ballots_.lower_bound(next));
  certificates_.erase(certificates_.begin(), certificates_.lower_bound(next));
  changed_.erase(changed_.begin(), changed_.lower_bound(next));
}

}  // namespace sunbook::simplex
