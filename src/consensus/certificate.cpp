#include "consensus/certificate.hpp"

namespace sunbook {
namespace {

FinalizeVote vote_for(const Venue& venue, const ConsensusBlock& block) {
  return {.epoch = block.epoch, .height = block.height, .block = venue.digest(block)};
}

}  // namespace

VoterSignature sign_finalize(const Venue& venue, NodeId voter, const SigningKey& key,
                             const ConsensusBlock& block) {
  return {.voter = voter, .signature = venue.sign(key, vote_for(venue, block))};
}

Result<> check_certificate(const Venue& venue, const Decision& decision) {
  const Genesis& genesis = venue.genesis();
  if (decision.certificate.size() < quorum_of(genesis.nodes_with(Role::voter).size())) {
    return refuse("a certificate has too few votes");
  }
  const FinalizeVote vote = vote_for(venue, decision.block);
  std::optional<NodeId> previous;
  for (const auto& [voter, signature] : decision.certificate) {
    if (!genesis.has_role(voter, Role::voter) || voter <= previous) {
      return refuse("a certificate has a repeated or unknown voter");
    }
    if (!venue.verify(genesis.nodes[voter.value].signing_key, vote, signature)) {
      return refuse("a certificate has a bad signature");
    }
    previous = voter;
  }
  return {};
}

}  // namespace sunbook
