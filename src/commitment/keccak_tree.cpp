#include "commitment/keccak_tree.hpp"

#include <algorithm>
#include <bit>

namespace sunbook {

namespace {

Hash join(const Hash& a, const Hash& b) {
  const auto [low, high] = std::minmax(a, b);
  return low == Hash{} ? high : keccak({low, high});
}

}  // namespace

Hash keccak_leaf(ByteView encoded) { return keccak({keccak({encoded})}); }

Hash keccak_root(std::span<const Hash> leaves) {
  if (leaves.size() <= 1) return leaves.empty() ? Hash{} : leaves.front();
  const size_t half = std::bit_floor(leaves.size() - 1);
  return join(keccak_root(leaves.first(half)), keccak_root(leaves.subspan(half)));
}

Hash keccak_climb(Hash leaf, std::span<const Hash> path) { return std::ranges::fold_left(path, leaf, join); }

KeccakTree::KeccakTree(std::span<const Hash> leaves) {
  for (u32 index = 0; const Hash& leaf : leaves) set(index++, leaf);
  hash_some(~size_t{0});
}

void KeccakTree::grow(size_t level, u32 index) {
  if (index < levels_[level].nodes.size()) return;
  levels_[level].nodes.resize(size_t{index} + 1);
  levels_[level].is_changed.resize(index / 2 + 1);
}

void KeccakTree::reach(u32 index) {
  for (size_t level = 0; level <= depth; ++level, index /= 2) grow(level, index);
}

void KeccakTree::put(size_t level, u32 index, const Hash& value) {
  if (node(level, index) == value) return;
  auto& [nodes, changed, is_changed] = levels_[level];
  grow(level, index);
  nodes[index] = value;
  if (!is_changed[index / 2]) changed.push_back(index / 2);
  is_changed[index / 2] = true;
}

size_t KeccakTree::hash_some(size_t budget) {
  for (size_t level = 0; level < depth; ++level) {
    for (auto& changed = levels_[level].changed; !changed.empty(); changed.pop_front(), --budget) {
      if (budget == 0) return 0;
      const u32 pair = changed.front();
      levels_[level].is_changed[pair] = false;
      put(level + 1, pair, join(node(level, 2 * pair), node(level, 2 * pair + 1)));
    }
  }
  return budget;
}

std::vector<Hash> KeccakTree::path(u32 index) const {
  std::vector<Hash> siblings;
  for (size_t level = 0; level < depth; ++level, index /= 2) {
    if (const Hash sibling = node(level, index ^ 1U); sibling != Hash{}) siblings.push_back(sibling);
  }
  return siblings;
}

}  // namespace sunbook
