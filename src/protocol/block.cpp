#include "protocol/block.hpp"

#include "crypto/merkle.hpp"

namespace sunbook {

void extend(Chain& chain, const Chain& later) {
  const auto middle = chain.insert(chain.end(), later.begin(), later.end());
  std::ranges::inplace_merge(chain, middle, {}, by_group);
}

std::vector<Hash> item_ids(const Venue& venue, const ConsensusBlock& block) {
  return {std::from_range, block.annex->items | std::views::transform([&](const chain::Item& item) {
                             return venue.digest(item.body);
                           })};
}

ChainHeader header_of(const Venue& venue, const ConsensusBlock& block) {
  Bytes rest;
  boost::pfr::for_each_field(block, [&]<class Field>(const Field& field) {
    if constexpr (!std::is_same_v<Field, decltype(block.annex)>) append(rest, field);
  });
  // The signatures are no part of the ids, and a block must have only one form.
  Bytes signatures;
  for (const chain::Item& item : block.annex->items) {
    append(signatures, item.signature);
    append(signatures, std::array{std::to_underlying(item.scheme), item.recovery});
  }
  return {.epoch = block.epoch,
          .height = block.height,
          .rest = derive("sunbook v1 chain block", {rest}),
          .exclusions = derive("sunbook v1 exclusions",
                               {encode(block.annex->sequencers), encode(block.annex->exclusions)}),
          .items_root = merkle_root(item_node_context, item_ids(venue, block)),
          .signatures = derive("sunbook v1 item signatures", {signatures})};
}

Hash content_of(const Venue& venue, const ConsensusBlock& block) {
  return block.annex ? venue.digest(header_of(venue, block)) : venue.digest(block);
}

Hash id_of(const Venue& venue, const ConsensusBlock& block) {
  return venue.digest(BlockLink{.parent = block.parent, .content = content_of(venue, block)});
}

}  // namespace sunbook
