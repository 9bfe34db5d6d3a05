// What someone who holds only a chain's genesis can be shown.
#pragma once

#include "chain/balance_tree.hpp"
#include "protocol/block.hpp"

namespace sunbook::chain {

// Each brings a lineage: the handoffs that gave a home new keys, up to the proof's epoch. LightClient checks
// them.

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

struct CertifiedCommit {
  StateCommit commit;
  std::vector<VoterSignature> signatures;
  std::vector<Passage> lineage;
};

CertifiedCommit prove_commit(const CommitRecord& record, std::span<const Passage> lineage);

struct CertifiedLeaf {
  CertifiedCommit certified;
  LeafProof leaf;
};

// Whose keys the chain had when it cut a post. The post's id vouches for all of it.
struct Anchorage {
  Post post;
  StateCommit commit;
  std::vector<Passage> lineage;
};
// Nothing if the state has no such post.
std::optional<Anchorage> prove_post(const State& state, u64 number, std::span<const Passage> lineage);

}  // namespace sunbook::chain
