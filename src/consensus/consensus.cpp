#include "consensus/consensus.hpp"

#include "consensus/simplex/simplex.hpp"

namespace sunbook {

std::unique_ptr<Consensus> make_consensus(const ConsensusSetup& setup, const Memory& memory,
                                          ConsensusHost& host, Drops& drops) {
  return std::make_unique<simplex::Simplex>(setup, memory, host, drops);
}

Result<> check_certificate(const Venue& venue, const Roster& roster, const Decision& decision) {
  return check_certificate(venue, roster, id_of(venue, decision.block), decision.certificate);
}

Result<> check_certificate(const Venue& venue, const Roster& roster, const Hash& block_id,
                           ByteView certificate) {
  const auto proof = decode<simplex::Finality>(certificate);
  if (!proof || proof->engine != simplex::Finality{}.engine) return refuse("a certificate is malformed");
  simplex::Vote vote{.epoch = roster.epoch,
                     .instance = roster.instance,
                     .kind = simplex::VoteKind::finalize,
                     .view = proof->view,
                     .height = proof->height,
                     .block = block_id};
  for (const Hash& content : proof->descendants)
    vote.block = venue.digest(BlockLink{.parent = vote.block, .content = content});
  if (!roster.certifies(venue, vote, proof->signatures)) return refuse("a certificate is not a quorum's");
  return {};
}

Bytes certificate_for_parent(const Venue& venue, const Decision& child) {
  simplex::Finality proof = decode<simplex::Finality>(child.certificate).value();
  proof.descendants.insert(proof.descendants.begin(), content_of(venue, child.block));
  return encode(proof);
}

// A finalize vote endorses nothing, since it follows the others' notarization.
std::optional<Cast> read_vote(const Venue& venue, NodeId voter, ByteView vote) {
  const auto one = decode<simplex::SignedVote>(vote);
  if (!one || !venue.signed_by(voter, one->vote, one->signature)) return std::nullopt;
  return Cast{.epoch = one->vote.epoch,
              .endorsed = one->vote.kind == simplex::VoteKind::notarize ? std::optional(one->vote.block)
                                                                        : std::nullopt};
}

bool votes_conflict(ByteView first, ByteView second) {
  return simplex::conflict(decode<simplex::SignedVote>(first)->vote,
                           decode<simplex::SignedVote>(second)->vote);
}

std::pair<Bytes, Bytes> votes_of(ByteView proof) {
  const auto [first, second] = decode<simplex::Conflict>(proof).value();
  return {encode(first), encode(second)};
}

std::optional<Bytes> vote_in(ByteView message) {
  const auto decoded = decode<simplex::Message>(message);
  const auto* vote = decoded ? std::get_if<simplex::SignedVote>(&*decoded) : nullptr;
  return vote != nullptr ? std::optional(encode(*vote)) : std::nullopt;
}

}  // namespace sunbook
