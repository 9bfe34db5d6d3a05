#include "commitment/sparse_tree.hpp"

#include <utility>

#include "core/result.hpp"

namespace sunbook {
namespace {

constexpr size_t key_bits = 256;
constexpr size_t max_waiting = 32;
constexpr u32 index_mask = (1U << 29U) - 1;

// In keyed mode a leaf or a node is one compression.
const Hash& leaf_key() {
  static const Hash key = derive("sunbook v1 sparse leaf", {});
  return key;
}

const Hash& node_key() {
  static const Hash key = derive("sunbook v1 sparse node", {});
  return key;
}

u32 bit(const Hash& bits, size_t depth) { return u32{bits[depth / 8]} >> (7 - depth % 8) & 1U; }

u32 claim(std::vector<HashPair>& pool, std::vector<u32>& free) {
  if (free.empty()) {
    invariant(pool.size() <= index_mask);
    pool.emplace_back();
    return static_cast<u32>(pool.size() - 1);
  }
  const u32 index = free.back();
  free.pop_back();
  return index;
}

}  // namespace

struct SparseTree::Path {
  std::array<Slot, key_bits + 1> slots;  // by depth
  size_t depth;

  [[nodiscard]] Slot end() const { return slots[depth]; }
};

SparseTree::Path SparseTree::path_to(const Hash& key) const {
  Path path;
  size_t depth = 0;
  path.slots[0] = 0;
  for (Link link = links_[0]; link.kind == Kind::node; ++depth) {
    const Slot slot = 2 * u32{link.index} + bit(key, depth);
    path.slots[depth + 1] = slot;
    link = links_[slot];
  }
  path.depth = depth;
  return path;
}

bool SparseTree::holds(Link link, const Hash& key) const {
  return link.kind == Kind::leaf && leaves_[link.index].halves[0] == key;
}

size_t SparseTree::size() const {
  size_t count = leaves_.size() - free_leaves_.size();
  for (auto item = waiting_.begin(); item != waiting_.end(); ++item) {
    const Hash& key = item->halves[0];
    const bool repeated = std::any_of(waiting_.begin(), item,
                                      [&](const HashPair& earlier) { return earlier.halves[0] == key; });
    if (!repeated && !holds(links_[path_to(key).end()], key)) ++count;
  }
  return count;
}

// A search of a large tree mostly waits for memory, so keys are gathered, and wait together.
void SparseTree::set(const Hash& key, const Hash& value) {
  if (nodes_.empty()) {
    nodes_.resize(1);
    links_.resize(2);
  }
  waiting_.push_back({{key, value}});
  if (waiting_.size() == max_waiting) settle();
}

void SparseTree::settle() {
  prefetch_waiting();
  for (const HashPair& item : waiting_) store(item.halves[0], item.halves[1]);
  waiting_.clear();
}

void SparseTree::prefetch_waiting() const {
  std::array<Slot, max_waiting> slots{};
  bool deeper = true;
  for (size_t depth = 0; depth < key_bits && std::exchange(deeper, false); ++depth) {
    for (size_t i = 0; i < waiting_.size(); ++i) {
      const Link link = links_[slots[i]];
      const u32 down =
          link.kind == Kind::node ? ~0U : 0U;  // a mask, since a branch would often be mispredicted
      slots[i] ^= (slots[i] ^ (2 * u32{link.index} + bit(waiting_[i].halves[0], depth))) & down;
      __builtin_prefetch(&links_[slots[i]]);
      deeper |= down != 0;
    }
  }
  for (size_t i = 0; i < waiting_.size(); ++i) {
    if (const Link link = links_[slots[i]]; link.kind == Kind::leaf) __builtin_prefetch(&leaves_[link.index]);
  }
}

void SparseTree::store(const Hash& key, const Hash& value) {
  Path path = path_to(key);
  if (const Link found = links_[path.end()]; holds(found, key)) {
    Hash& held = leaves_[found.index].halves[1];
    if (held == value) return;
    held = value;
  } else {
    if (found.kind == Kind::leaf) split(path, key);
    const u32 leaf = claim(leaves_, free_leaves_);
    leaves_[leaf].halves = {key, value};
    links_[path.end()] = Link{.kind = Kind::leaf, .index = leaf & index_mask};
  }
  mark_stale(path);
}

// Pushes the leaf at the path's end down until its key parts from `key`, and leads the path to the empty slot
// beside it.
void SparseTree::split(Path& path, const Hash& key) {
  mark_stale(path);
  const Link leaf = links_[path.end()];
  const Hash& other = leaves_[leaf.index].halves[0];
  for (bool together = true; together; ++path.depth) {
    const u32 node = claim(nodes_, free_nodes_);
    links_.resize(2 * nodes_.size());
    links_[path.end()] = Link{.stale = 1, .kind = Kind::node, .index = node & index_mask};
    path.slots[path.depth + 1] = 2 * node + bit(key, path.depth);
    together = bit(key, path.depth) == bit(other, path.depth);
  }
  links_[path.end() ^ 1U] = leaf;
}

void SparseTree::erase(const Hash& key) {
  if (links_.empty()) return;
  settle();
  Path path = path_to(key);
  if (!holds(links_[path.end()], key)) return;
  free_leaves_.push_back(links_[path.end()].index);
  mark_stale(path);
  vacate(path.end());
  // A leaf that is left alone under a node takes the node's place.
  for (; path.depth > 0; --path.depth) {
    const Slot end = path.end();
    const Slot alone = links_[end].kind == Kind::empty ? end ^ 1U : end;
    if (links_[alone].kind != Kind::leaf || links_[alone ^ 1U].kind != Kind::empty) break;
    links_[path.slots[path.depth - 1]] = Link{.stale = 1, .kind = Kind::leaf, .index = links_[alone].index};
    vacate(alone);
    free_nodes_.push_back(end / 2);
  }
}

void SparseTree::mark_stale(const Path& path) {
  for (size_t depth = path.depth + 1; depth-- > 0;) {
    Link& link = links_[path.slots[depth]];
    if (link.stale != 0) return;
    link.stale = 1;
  }
}

void SparseTree::vacate(Slot slot) {
  links_[slot] = {};
  hash_in(slot) = {};
}

// The stale slots are listed from the top down, and hashed from the bottom up, a level at a time.
Hash SparseTree::root() {
  if (links_.empty()) return {};
  settle();
  std::vector<PairJob> leaves;
  std::vector<PairJob> nodes;
  const auto list = [&](Slot slot) {
    Link& link = links_[slot];
    if (link.stale == 0) return;
    link.stale = 0;
    if (link.kind == Kind::leaf) return leaves.push_back({&leaves_[link.index], &hash_in(slot)});
    __builtin_prefetch(&links_[2 * size_t{link.index}]);
    nodes.push_back({&nodes_[link.index], &hash_in(slot)});
  };
  list(0);
  std::array<size_t, key_bits + 1> starts{};  // of each level in `nodes`
  size_t depth = 0;
  for (; starts[depth] < nodes.size(); ++depth) {
    starts[depth + 1] = nodes.size();
    for (size_t i = starts[depth]; i < starts[depth + 1]; ++i) {
      const auto node = static_cast<u32>(nodes[i].input - nodes_.data());
      list(2 * node);
      list(2 * node + 1);
    }
  }
  hash_pairs(leaf_key(), leaves);
  while (depth-- > 0)
    hash_pairs(node_key(), std::span(nodes).subspan(starts[depth], starts[depth + 1] - starts[depth]));
  return hash_in(0);
}

TreeProof SparseTree::prove(const Hash& key) {
  TreeProof proof;
  if (links_.empty()) return proof;
  root();
  const Path path = path_to(key);
  for (size_t depth = 0; depth < path.depth; ++depth) {
    const Slot sibling = path.slots[depth + 1] ^ 1U;
    if (links_[sibling].kind == Kind::empty) continue;
    proof.filled[depth / 8] |= static_cast<u8>(0x80U >> depth % 8);
    proof.siblings.push_back(hash_in(sibling));
  }
  if (const Link found = links_[path.end()]; found.kind == Kind::leaf && !holds(found, key)) {
    const auto& [other, value] = leaves_[found.index].halves;
    proof.other = {.key = other, .value = value};
  }
  return proof;
}

bool proves(const TreeProof& proof, const Hash& root, const Hash& key, const std::optional<Hash>& value) {
  if (proof.other && (value || proof.other->key == key)) return false;
  Hash below{};
  if (value) below = keyed_hash(leaf_key(), {key, *value});
  if (proof.other) below = keyed_hash(leaf_key(), {proof.other->key, proof.other->value});

  size_t depth = key_bits;
  while (depth > 0 && bit(proof.filled, depth - 1) == 0) --depth;
  size_t unused = proof.siblings.size();
  while (depth-- > 0) {
    Hash sibling{};
    if (bit(proof.filled, depth) != 0) {
      // An empty sibling may not be spelt out, so that a fact has only one proof.
      if (unused == 0 || proof.siblings[unused - 1] == Hash{}) return false;
      sibling = proof.siblings[--unused];
    }
    below = bit(key, depth) == 0 ? keyed_hash(node_key(), {below, sibling})
                                 : keyed_hash(node_key(), {sibling, below});
  }
  return unused == 0 && below == root;
}

}  // namespace sunbook
