// The balance tree: a binary Merkle tree in which a key's bits, highest first, lead to its leaf.
// An empty subtree hashes to zero, and one with a single leaf to that leaf's hash, so a path is only as long
// as it takes to tell a key from the others. Keys should be hashes, which keeps paths short.
#pragma once

#include "crypto/batch_hash.hpp"

namespace sunbook {

// A key's path, down to where it ends in a leaf or in nothing. The last sibling is never empty, so `filled`
// also gives the path's length.
struct TreeProof {
  struct Leaf {
    Hash key{};
    Hash value{};
  };
  std::array<u8, 32> filled{};  // a bit for each sibling that is not empty, numbered as a key's are
  std::vector<Hash> siblings;   // those, from the root downward
  std::optional<Leaf> other;    // where the path of an absent key ends in the leaf of another
};

// The root depends only on the keys and values that the tree holds.
class SparseTree {
 public:
  // `value` is a digest of the leaf's content.
  void set(const Hash& key, const Hash& value);
  void erase(const Hash& key);
  // Hashes only what has changed since the last call.
  Hash root();
  // That the key is present, or that it is absent.
  TreeProof prove(const Hash& key);
  [[nodiscard]] size_t size() const;

 private:
  // Node n has its children in slots 2n and 2n + 1. Node 0 only holds the root, in slot 0.
  using Slot = u32;
  enum class Kind : u8 { empty, leaf, node };
  struct Link {
    u32 stale : 1;  // the slot's hash is out of date, and so are all above it
    Kind kind : 2;
    u32 index : 29;
  };
  struct Path;

  [[nodiscard]] Path path_to(const Hash& key) const;
  [[nodiscard]] bool holds(Link link, const Hash& key) const;
  Hash& hash_in(Slot slot) { return nodes_[slot / 2].halves[slot % 2]; }
  void settle();
  void prefetch_waiting() const;
  void store(const Hash& key, const Hash& value);
  void split(Path& path, const Hash& key);
  void mark_stale(const Path& path);
  void vacate(Slot slot);

  // Links are apart from hashes, so that a search reads little memory.
  std::vector<Link> links_;
  std::vector<HashPair> nodes_;    // the children's hashes
  std::vector<HashPair> leaves_;   // key and value
  std::vector<HashPair> waiting_;  // set, but not stored yet
  std::vector<u32> free_nodes_;
  std::vector<u32> free_leaves_;
};

// Whether the tree with this root has `value` under `key`, or, given no value, lacks the key. Safe on any
// proof.
bool proves(const TreeProof& proof, const Hash& root, const Hash& key, const std::optional<Hash>& value);

}  // namespace sunbook
