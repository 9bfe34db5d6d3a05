#include "replication/salvage.hpp"

namespace sunbook {
namespace {

// The longest prefix that enough of the blocks share.
ByteView shared_prefix(const Chain& blocks, size_t support) {
  ByteView longest;
  for (const BlockPtr& block : blocks) {
    std::vector<size_t> lengths;
    for (const BlockPtr& other : blocks)
      lengths.push_back(static_cast<size_t>(std::ranges::mismatch(block->entries, other->entries).in1 -
                                            block->entries.begin()));
    std::ranges::sort(lengths, std::greater{});
    if (lengths[support - 1] > longest.size()) longest = ByteView(block->entries).first(lengths[support - 1]);
  }
  return longest;
}

}  // namespace

Salvage salvage(const Venue& venue, Tip parent, const std::vector<Chain>& holdings, size_t support) {
  Salvage saved{.complete = true};
  for (size_t size = sizeof(u32);;) {
    // Each holding is a hash chain, so one that has left this path never links to it again.
    Chain next;
    std::vector<Hash> headers;
    for (const Chain& holding : holdings) {
      if (holding.size() <= saved.blocks.size() || !check_link(parent, *holding[saved.blocks.size()]))
        continue;
      next.push_back(holding[saved.blocks.size()]);
      headers.push_back(venue.digest(next.back()->header));
    }
    if (next.size() < support) return saved;

    const auto whole = std::ranges::find_if(headers, [&](const Hash& header) {
      return std::cmp_greater_equal(std::ranges::count(headers, header), support);
    });
    BlockPtr block;
    if (whole != headers.end()) {
      block = next[static_cast<size_t>(whole - headers.begin())];
    } else if (auto cut = parent.cut_block(shared_prefix(next, support))) {
      block = std::make_shared<const Block>(std::move(*cut));
    } else {
      return saved;
    }
    size += encoded_size(block);
    saved.complete = size <= max_range_size;
    if (saved.complete) saved.blocks.push_back(block);
    if (!saved.complete || whole == headers.end()) return saved;
    parent.advance(venue, block->header);
  }
}

}  // namespace sunbook
