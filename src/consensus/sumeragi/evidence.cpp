#include "consensus/sumeragi/evidence.hpp"

namespace sunbook::sumeragi {

namespace {

// Nothing if this node does not know every signer as a voter, and so cannot tell.
std::optional<bool> is_their_sum(const Venue& venue, const Certificate& certificate) {
  std::vector<VoteKey> keys;
  for (const NodeId signer : certificate.signers.list()) {
    if (!venue.has_role(signer, Role::voter)) return std::nullopt;
    keys.push_back(venue.node(signer).vote_key);
  }
  return venue.scheme().aggregates().verify(keys, venue.digest(certificate.vote), certificate.signature);
}

}  // namespace

bool is_signed(const Venue& venue, NodeId voter, const SignedVote& vote) {
  return venue.has_role(voter, Role::voter) &&
         venue.scheme().aggregates().verify({&venue.node(voter).vote_key, 1}, venue.digest(vote.vote),
                                            vote.signature);
}

bool certifies(const Venue& venue, const Roster& roster, const Certificate& certificate) {
  const std::vector<NodeId> signers = certificate.signers.list();
  if (!std::ranges::all_of(signers, [&](NodeId signer) { return roster.has(signer); }) ||
      !roster.suffices(certificate.signers))
    return false;
  if (roster.vote_keys.empty()) return is_their_sum(venue, certificate).value_or(false);
  const std::vector keys(std::from_range, signers | std::views::transform([&](NodeId signer) {
                                            return roster.vote_keys[roster.index_of(signer)];
                                          }));
  return venue.scheme().aggregates().verify(keys, venue.digest(certificate.vote), certificate.signature);
}

std::optional<Misdeed> misdeed_in(const Venue& venue, NodeId voter, const Proof& proof) {
  const auto found = [&](bool holds, MisdeedKind kind, const auto& place) {
    return holds ? std::optional(
                       Misdeed{.voter = voter, .kind = kind, .epoch = place.epoch, .round = place.round})
                 : std::nullopt;
  };
  const auto twice = [](const Vote& vote) {
    return vote.step == Step::commit ? MisdeedKind::double_commit : MisdeedKind::double_prepare;
  };
  const auto has_signed = [&](const SignedHead& one) {
    return venue.signed_by(voter, one.head, one.signature);
  };
  const auto has_part_in = [&](const Certificate& one) {
    return one.signers.has(voter) && is_their_sum(venue, one) == true;
  };
  return std::visit(
      Overloaded{
          [&](const TwoVotes& votes) {
            const auto& [a, b] = votes;
            return found(conflict(a.vote, b.vote) && is_signed(venue, voter, a) && is_signed(venue, voter, b),
                         twice(a.vote), a.vote);
          },
          [&](const TwoProposals& heads) {
            const ProposalHead& a = heads.first.head;
            const ProposalHead& b = heads.second.head;
            return found(std::tie(a.epoch, a.instance, a.round) == std::tie(b.epoch, b.instance, b.round) &&
                             a.block != b.block && has_signed(heads.first) && has_signed(heads.second),
                         MisdeedKind::invalid_proposal, a);
          },
          [&](const TwoCertificates& certificates) {
            const auto& [a, b] = certificates;
            return found(conflict(a.vote, b.vote) && has_part_in(a) && has_part_in(b), twice(a.vote), a.vote);
          },
          [&](const Announcement& one) {
            return found(venue.signed_by(voter, one.certificate, one.signature) &&
                             is_their_sum(venue, one.certificate) == false,
                         MisdeedKind::invalid_qc, one.certificate.vote);
          },
          [&](const SignedHead& one) {
            return found(
                one.head.justify && has_signed(one) && is_their_sum(venue, *one.head.justify) == false,
                MisdeedKind::invalid_proposal, one.head);
          },
      },
      proof);
}

}  // namespace sunbook::sumeragi
