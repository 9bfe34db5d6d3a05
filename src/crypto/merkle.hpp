// A Merkle tree over a list. A node is `derive(node_context, {left, right})`, and a lone leaf is its own
// root. The caller hashes the leaves, under another context, so that no node can pass for one.
#pragma once

#include "crypto/hash.hpp"

namespace sunbook {

struct MerkleStep {
  u8 on_left{};  // the sibling is
  Hash sibling{};
  bool operator==(const MerkleStep&) const = default;
};

// All zero for no leaves. Allocates nothing.
Hash merkle_root(std::string_view node_context, std::span<const Hash> leaves);
// From the leaf upward. `index` must be that of a leaf.
std::vector<MerkleStep> merkle_path(std::string_view node_context, std::span<const Hash> leaves,
                                    size_t index);
// The root that a path leads to.
Hash merkle_climb(std::string_view node_context, Hash leaf, std::span<const MerkleStep> path);

}  // namespace sunbook
