#include "replica/group_tip.hpp"

#include "commitment/entries_root.hpp"

namespace sunbook {

void GroupTip::advance(const Venue& venue, const BlockHeader& next) {
  block = next.height;
  header = venue.digest(next);
  time = next.time;
  phase = next.phase;
  window_size = next.window_size;
}

BlockHeader GroupTip::next_header(ByteView entries, Time closed_at, Phase in) const {
  const size_t weight = encoded_size(Block{}) + entries.size();
  return {.group = group,
          .epoch = epoch,
          .tenure = term.tenure,
          .height = block + 1,
          .time = closed_at,
          .phase = in,
          .size = static_cast<u32>(entries.size()),
          .window_size = in == Phase::window ? static_cast<u32>(window_size + weight) : 0,
          .previous = header,
          .entries_root = entries_root(entries)};
}

}  // namespace sunbook
