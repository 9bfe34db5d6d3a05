// The Merkle tree over a block's entries. A leaf is a run of whole entries that ends with the first to reach
// 16 KiB, because BLAKE3 hashes that much at full vector width, and a lone entry ten times as slowly.
#pragma once

#include "crypto/merkle.hpp"

namespace sunbook {

// `entries` must be whole entries, no more than a block holds.
Hash entries_root(ByteView entries);

// Shows that the entries in `leaf` are in a block.
struct EntryProof {
  using Step = MerkleStep;
  Bytes leaf;
  std::vector<Step> path;  // from the leaf upward
};

// Proves the entry that holds byte `offset` of the block.
EntryProof prove_entry(ByteView entries, size_t offset);
Hash proved_root(const EntryProof& proof);

}  // namespace sunbook
