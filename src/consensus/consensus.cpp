#include "consensus/consensus.hpp"

#include "consensus/simplex/simplex.hpp"

namespace sunbook {

std::unique_ptr<Consensus> make_consensus(const ConsensusSetup& setup, const Memory& memory,
                                          ConsensusHost& host, Drops& drops) {
  return std::make_unique<simplex::Simplex>(setup, memory, host, drops);
}

Result<> check_certificate(const Venue& venue, const Roster& roster, const Decision& decision) {
  const auto proof = decode<simplex::Finality>(decision.certificate);
  if (!proof || proof->engine != simplex::Finality{}.engine) return refuse("a certificate is malformed");
  simplex::Vote vote{.epoch = roster.epoch,
                     .instance = roster.instance,
                     .kind = simplex::VoteKind::finalize,
                     .view = proof->view,
                     .height = proof->height,
                     .block = id_of(venue, decision.block)};
  for (const Hash& content : proof->descendants)
    vote.block = venue.digest(BlockLink{.parent = vote.block, .content = content});
  if (!roster.certifies(venue, vote, proof->signatures)) return refuse("a certificate is not a quorum's");
  return {};
}

Bytes certificate_for_parent(const Venue& venue, const Decision& child) {
  simplex::Finality proof = decode<simplex::Finality>(child.certificate).value();
  proof.descendants.insert(proof.descendants.begin(), venue.digest(child.block));
  return encode(proof);
}

}  // namespace sunbook
