#include "protocol/block.hpp"

namespace sunbook {

void extend(Chain& chain, const Chain& later) {
  const auto middle = chain.insert(chain.end(), later.begin(), later.end());
  std::ranges::inplace_merge(chain, middle, {}, by_group);
}

Hash id_of(const Venue& venue, const ConsensusBlock& block) {
  return venue.digest(BlockLink{.parent = block.parent, .content = venue.digest(block)});
}

}  // namespace sunbook
