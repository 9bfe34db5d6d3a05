#include "replication/salvage.hpp"
#include <map>
#include "replica/block_rules.hpp"

namespace sunbook {
namespace {

// The longest prefix that enough of the blocks share.
ByteView shared_prefix(const Chain& blocks, std::span<const u64> weights, u64 support) {
  ByteView longest;
  for (const BlockPtr& block : blocks) {
    std::vector<std::pair<size_t, u64>> lengths;
    for (const auto& [other, weight] : std::views::zip(blocks, weights))
      lengths.emplace_back(std::ranges::mismatch(block->entries, other->entries).in1 - block->entries.begin(),
                           weight);
    std::ranges::sort(lengths, std::greater{});
    u64 sum = 0;
    const size_t length =
        std::ranges::find_if(lengths, [&](const auto& one) { return (sum += one.second) >= support; })->first;
    if (length > longest.size()) longest = ByteView(block->entries).first(length);
  }
  return longest;
}

}  // namespace

Salvage salvage(const Venue& venue, GroupTip parent, const std::vector<Holding>& holdings, u64 support) {
  Salvage saved{.complete = true};
  // Room is left for the voters' own block.
  for (size_t size = sizeof(u32) + encoded_size(forced_opening(parent));;) {
    // Each holding is a hash chain, so one that has left this path never links to it again.
    Chain next;
    std::vector<Hash> headers;
    std::vector<u64> weights;
    std::map<Hash, u64> backing;
    for (const auto& [holding, weight] : holdings) {
      if (holding.size() <= saved.blocks.size() || !check_link(parent, *holding[saved.blocks.size()]))
        continue;
      next.push_back(holding[saved.blocks.size()]);
      headers.push_back(venue.digest(next.back()->header));
      weights.push_back(weight);
      backing[headers.back()] += weight;
    }
    if (std::ranges::fold_left(weights, u64{}, std::plus{}) < support) return saved;

    // Voters that are equally far behind report the same cut block, which must not hide a longer one.
    const auto extent = [](const Block& one) { return std::pair(one.entries.size(), one.header.time); };
    BlockPtr block;
    for (size_t i = 0; i < next.size(); ++i) {
      if (backing[headers[i]] >= support && (!block || extent(*next[i]) > extent(*block))) {
        block = next[i];
      }
    }
    auto cut = cut_block(parent, shared_prefix(next, weights, support));
    const bool last = cut && (!block || cut->entries.size() > block->entries.size());
    if (last) block = std::make_shared<const Block>(std::move(*cut));
    if (!block) return saved;
    size += encoded_size(block);
    saved.complete = size <= max_range_size;
    if (saved.complete) saved.blocks.push_back(block);
    if (!saved.complete || last) return saved;
    parent.advance(venue, block->header);
  }
}

void end_phase(const Venue& venue, GroupTip parent, Chain& saved) {
  if (!saved.empty()) parent.advance(venue, saved.back()->header);
  saved.push_back(std::make_shared<const Block>(parent.phase == Phase::window ? forced_opening(parent)
                                                                              : forced_seal(parent)));
}

}  // namespace sunbook
