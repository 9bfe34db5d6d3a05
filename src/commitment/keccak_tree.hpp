// Merkle trees that OpenZeppelin's MerkleProof can check.
#pragma once

#include <deque>
#include "crypto/ethereum.hpp"

namespace sunbook {

// A node is the Keccak-256 of its two children, the lower first. Zero is no leaf, and a node with one child
// is that child.

// Of a leaf's ABI encoding. It is hashed twice, so that no node can pass for a leaf.
Hash keccak_leaf(ByteView encoded);
Hash keccak_root(std::span<const Hash> leaves);

Hash keccak_climb(Hash leaf, std::span<const Hash> path);

// The same tree, for leaves that change, and for a thread that can spare only moments.
class KeccakTree {
 public:
  KeccakTree() = default;
  // Up to date.
  explicit KeccakTree(std::span<const Hash> leaves);

  void set(u32 index, const Hash& leaf) { put(0, index, leaf); }
  // Makes room up to that index, which `set` would otherwise stop to do.
  void reach(u32 index);
  // Brings at most `budget` nodes up to date, and returns what is left of it. With any left, all are.
  size_t hash_some(size_t budget);
  // These two need all to be up to date. A path goes from the leaf upward.
  [[nodiscard]] Hash root() const { return node(depth, 0); }
  [[nodiscard]] std::vector<Hash> path(u32 index) const;

 private:
  static constexpr size_t depth = 32;
  struct Level {
    std::deque<Hash> nodes;   // a vector would pause to grow
    std::deque<u32> changed;  // pairs
    std::vector<bool> is_changed;
  };

  void grow(size_t level, u32 index);
  void put(size_t level, u32 index, const Hash& value);
  [[nodiscard]] Hash node(size_t level, u32 index) const {
    return index < levels_[level].nodes.size() ? levels_[level].nodes[index] : Hash{};
  }

  std::array<Level, depth + 1> levels_;
};

}  // namespace sunbook
