#pragma once

#include <map>

#include "protocol/peer.hpp"

namespace sunbook {

// More than an honest sequencer ever has waiting.
inline constexpr u64 most_unfinal_blocks = 16'384;
inline constexpr size_t most_unfinal_bytes = 64 * max_block_size;

// Finds blocks by the hash of their header, wherever they came from. It keeps none alive: each belongs to the
// stream, a download, a report or a vote.
class BlockPool {
 public:
  struct Walk {
    Chain found;  // the top of what was asked for
    std::optional<BlocksUpTo> missing;
  };

  // Its entries must have been checked. Returns the pool's copy, which is an earlier one if there is one.
  BlockPtr add(const Hash& header, Block block);
  [[nodiscard]] Walk walk(BlocksUpTo wanted) const;

 private:
  std::map<Hash, std::weak_ptr<const Block>> blocks_;
  size_t sweep_at_ = 0;
};

inline BlocksUpTo blocks_of(const Venue& venue, const BlockRange& range) {
  return {.first = range.first, .last = range.last.header.height, .header = venue.digest(range.last.header)};
}

}  // namespace sunbook
