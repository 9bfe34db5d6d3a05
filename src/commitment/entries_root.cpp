#include "commitment/entries_root.hpp"

#include <boost/container/static_vector.hpp>

#include "protocol/block.hpp"
#include "protocol/entry.hpp"

namespace sunbook {
namespace {

constexpr size_t leaf_size = 16'384;
using Leaves = std::span<const ByteView>;

Hash leaf_hash(ByteView leaf) { return derive("sunbook v1 entries leaf", {leaf}); }
Hash node_hash(const Hash& left, const Hash& right) {
  return derive("sunbook v1 entries node", {left, right});
}

// An empty block has one empty leaf.
auto cut_leaves(ByteView entries) {
  invariant(entries.size() <= max_block_size);
  boost::container::static_vector<ByteView, max_block_size / leaf_size + 1> leaves;
  while (!entries.empty() || leaves.empty()) {
    const ByteView start = entries;
    while (!entries.empty() && start.size() - entries.size() < leaf_size)
      invariant(take_entry(entries).has_value());
    leaves.push_back(start.first(start.size() - entries.size()));
  }
  return leaves;
}

// The left subtree takes the largest power of two that leaves something for the right.
std::pair<Leaves, Leaves> split(Leaves leaves) {
  const size_t left = std::bit_floor(leaves.size() - 1);
  return {leaves.first(left), leaves.subspan(left)};
}

Hash root_of(Leaves leaves) {
  if (leaves.size() == 1) return leaf_hash(leaves.front());
  const auto [left, right] = split(leaves);
  return node_hash(root_of(left), root_of(right));
}

}  // namespace

Hash entries_root(ByteView entries) {
  const auto leaves = cut_leaves(entries);
  return root_of({leaves.data(), leaves.size()});
}

EntryProof prove_entry(ByteView entries, size_t offset) {
  invariant(offset < entries.size());
  const auto all = cut_leaves(entries);
  EntryProof proof;
  Leaves leaves(all.data(), all.size());
  while (leaves.size() > 1) {
    const auto [left, right] = split(leaves);
    const bool go_right = &entries[offset] >= right.front().data();
    proof.path.push_back({.on_left = static_cast<u8>(go_right), .sibling = root_of(go_right ? left : right)});
    leaves = go_right ? right : left;
  }
  std::ranges::reverse(proof.path);
  proof.leaf.assign(leaves.front().begin(), leaves.front().end());
  return proof;
}

Hash proved_root(const EntryProof& proof) {
  Hash node = leaf_hash(proof.leaf);
  for (const auto& step : proof.path) {
    node = step.on_left != 0 ? node_hash(step.sibling, node) : node_hash(node, step.sibling);
  }
  return node;
}

}  // namespace sunbook
