#include "audit/proofs.hpp"

#include "consensus/consensus.hpp"
#include "epoch/lineage.hpp"

namespace sunbook::chain {
namespace {

std::vector<Passage> up_to(Epoch epoch, std::span<const Passage> lineage) {
  const auto is_early = [&](const Passage& passage) { return passage.destination().epoch <= epoch; };
  return {std::from_range, lineage | std::views::take_while(is_early)};
}

// Whether `signs` accepts the voters that the lineage gives some home.
Result<> check_signers(const Venue& venue, Epoch epoch, std::span<const Passage> passages,
                       const std::function<bool(const Roster&)>& signs) {
  Lineage lineage(venue);
  for (const Passage& passage : passages) {
    if (auto proved = lineage.prove(passage); !proved) return proved;
  }
  // Signatures are checked by the venue's keys, which must therefore be the charter's.
  const auto is_known = [&](const Charter::Member& member) {
    return venue.find(member.node) != nullptr && venue.node(member.node).signing_key == member.signing_key;
  };
  for (Charter charter : lineage.charters()) {
    charter.epoch = epoch;
    if (std::ranges::all_of(charter.members, is_known) && signs(Roster::of(charter))) return {};
  }
  return refuse("it is not signed by a quorum of the chain's voters");
}

}  // namespace

ItemProof prove_item(const Venue& venue, const Decision& decision, u32 index,
                     std::span<const Passage> lineage) {
  const ConsensusBlock& block = decision.block;
  return {.path = merkle_path(item_node_context, item_ids(venue, block), index),
          .header = header_of(venue, block),
          .parent = block.parent,
          .certificate = decision.certificate,
          .lineage = up_to(block.epoch, lineage)};
}

Result<> check_proof(const Venue& venue, const Hash& item, const ItemProof& proof) {
  if (merkle_climb(item_node_context, item, proof.path) != proof.header.items_root)
    return refuse("the item is not in the block");
  const Hash block = venue.digest(BlockLink{.parent = proof.parent, .content = venue.digest(proof.header)});
  return check_signers(venue, proof.header.epoch, proof.lineage, [&](const Roster& roster) {
    return check_certificate(venue, roster, block, proof.certificate).has_value();
  });
}

CertifiedCommit prove_commit(const CommitRecord& record, std::span<const Passage> lineage) {
  return {.commit = record.commit,
          .signatures = record.signatures,
          .lineage = up_to(record.commit.epoch, lineage)};
}

Result<> check_proof(const Venue& venue, const CertifiedCommit& proof) {
  return check_signers(venue, proof.commit.epoch, proof.lineage, [&](const Roster& roster) {
    return roster.certifies(venue, proof.commit, proof.signatures);
  });
}

Result<> check_proof(const Venue& venue, const LeafKey& key, const CertifiedLeaf& proof) {
  if (encode(proof.leaf.key) != encode(key)) return refuse("it is about another leaf");
  if (!proves(proof.leaf, proof.certified.commit.balances)) return refuse("the leaf is not the state's");
  return check_proof(venue, proof.certified);
}

}  // namespace sunbook::chain
