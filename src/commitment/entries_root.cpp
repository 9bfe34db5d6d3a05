#include "commitment/entries_root.hpp"

#include <boost/container/static_vector.hpp>

#include "protocol/block.hpp"
#include "protocol/entry.hpp"

namespace sunbook {
namespace {

constexpr size_t leaf_size = 16'384;
constexpr std::string_view node_context = "sunbook v1 entries node";

template <class T>
using PerLeaf = boost::container::static_vector<T, max_block_size / leaf_size + 1>;

Hash leaf_hash(ByteView leaf) { return derive("sunbook v1 entries leaf", {leaf}); }

// An empty block has one empty leaf.
PerLeaf<ByteView> cut_leaves(ByteView entries) {
  invariant(entries.size() <= max_block_size);
  PerLeaf<ByteView> leaves;
  while (!entries.empty() || leaves.empty()) {
    const ByteView start = entries;
    while (!entries.empty() && start.size() - entries.size() < leaf_size)
      invariant(take_entry(entries).has_value());
    leaves.push_back(start.first(start.size() - entries.size()));
  }
  return leaves;
}

PerLeaf<Hash> hashes_of(const PerLeaf<ByteView>& leaves) {
  PerLeaf<Hash> hashes;
  for (const ByteView leaf : leaves) hashes.push_back(leaf_hash(leaf));
  return hashes;
}

}  // namespace

Hash entries_root(ByteView entries) {
  const auto hashes = hashes_of(cut_leaves(entries));
  return merkle_root(node_context, {hashes.data(), hashes.size()});
}

EntryProof prove_entry(ByteView entries, size_t offset) {
  invariant(offset < entries.size());
  const auto leaves = cut_leaves(entries);
  const auto hashes = hashes_of(leaves);
  size_t index = 0;
  while (offset >= leaves[index].size()) offset -= leaves[index++].size();
  return {.leaf = Bytes(leaves[index].begin(), leaves[index].end()),
          .path = merkle_path(node_context, {hashes.data(), hashes.size()}, index)};
}

Hash proved_root(const EntryProof& proof) {
  return merkle_climb(node_context, leaf_hash(proof.leaf), proof.path);
}

}  // namespace sunbook
