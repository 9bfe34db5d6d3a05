#pragma once

#include "protocol/block.hpp"

namespace sunbook {

// Of a block with these entries, which must be whole, after one that had settled so far.
Progress progress_of(ByteView entries, BlockHeight settled);

// The end of one group's blocks: all that is needed to check its next.
struct GroupTip {
  GroupId group;
  Epoch epoch;
  Failover term;  // who sequences now; tenure 0 is nobody
  BlockHeight block;
  Hash header{};
  Time time;
  Phase phase{};
  u32 window_size{};
  Time seal_time = never;  // the last before the boundary, once there is a Go

  std::optional<BlockHeight> settled;  // in chain mode, by the last Settle

  // For a header that has been checked.
  void advance(const Venue& venue, const BlockHeader& next);
  // The header of the block that would come next.
  [[nodiscard]] BlockHeader next_header(ByteView entries, Time closed_at, Phase in) const;
};

}  // namespace sunbook
