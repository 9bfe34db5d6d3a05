#include "crypto/merkle.hpp"

#include <bit>

#include "core/result.hpp"

namespace sunbook {
namespace {

using Leaves = std::span<const Hash>;

// The left subtree takes the largest power of two that leaves something for the right.
std::pair<Leaves, Leaves> split(Leaves leaves) {
  const size_t left = std::bit_floor(leaves.size() - 1);
  return {leaves.first(left), leaves.subspan(left)};
}

}  // namespace

Hash merkle_root(std::string_view node_context, std::span<const Hash> leaves) {
  if (leaves.empty()) return {};
  if (leaves.size() == 1) return leaves.front();
  const auto [left, right] = split(leaves);
  return derive(node_context, {merkle_root(node_context, left), merkle_root(node_context, right)});
}

std::vector<MerkleStep> merkle_path(std::string_view node_context, std::span<const Hash> leaves,
                                    size_t index) {
  invariant(index < leaves.size());
  std::vector<MerkleStep> path;
  while (leaves.size() > 1) {
    const auto [left, right] = split(leaves);
    const bool go_right = index >= left.size();
    path.push_back({.on_left = static_cast<u8>(go_right),
                    .sibling = merkle_root(node_context, go_right ? left : right)});
    if (go_right) index -= left.size();
    leaves = go_right ? right : left;
  }
  std::ranges::reverse(path);
  return path;
}

Hash merkle_climb(std::string_view node_context, Hash leaf, std::span<const MerkleStep> path) {
  for (const auto& [on_left, sibling] : path)
    leaf = on_left != 0 ? derive(node_context, {sibling, leaf}) : derive(node_context, {leaf, sibling});
  return leaf;
}

}  // namespace sunbook
