// What someone who holds only a chain's genesis can be shown, and how they check it.
#pragma once

#include "chain/balance_tree.hpp"
#include "protocol/block.hpp"

namespace sunbook::chain {

// Each proof brings a lineage: the handoffs that gave a home new keys, up to the proof's epoch. The venue
// must know the nodes that those name, but it need not have learned them from anyone honest.

// That an item is in a final block. What the item did there is not proved.
struct ItemProof {
  std::vector<MerkleStep> path;  // from its id to the header's `items_root`
  ChainHeader header;
  Hash parent{};  // which gives the block's id, with the header
  Bytes certificate;
  std::vector<Passage> lineage;
};

// `index` must be that of an item in the block. `lineage` may go on past its epoch.
ItemProof prove_item(const Venue& venue, const Decision& decision, u32 index,
                     std::span<const Passage> lineage);
Result<> check_proof(const Venue& venue, const Hash& item, const ItemProof& proof);

struct CertifiedCommit {
  StateCommit commit;
  std::vector<VoterSignature> signatures;
  std::vector<Passage> lineage;
};

CertifiedCommit prove_commit(const CommitRecord& record, std::span<const Passage> lineage);
Result<> check_proof(const Venue& venue, const CertifiedCommit& proof);

struct CertifiedLeaf {
  CertifiedCommit certified;
  LeafProof leaf;
};

// That the state had this leaf under that key, or none.
Result<> check_proof(const Venue& venue, const LeafKey& key, const CertifiedLeaf& proof);

}  // namespace sunbook::chain
