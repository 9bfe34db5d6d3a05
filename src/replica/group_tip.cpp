#include "replica/group_tip.hpp"

#include "commitment/entries_root.hpp"
#include "protocol/entry.hpp"

namespace sunbook {

Progress progress_of(ByteView entries, BlockHeight settled) {
  Progress progress{.settled = settled};
  while (const auto entry = take_entry(entries)) {
    if (entry->kind == EntryKind::packet || control_of<chain::Item>(*entry)) {
      progress.traded = entry->stamp;
    } else if (const auto settle = control_of<Settle>(*entry)) {
      progress.settled = settle->block;
      progress.settles = 1;
    }
  }
  return progress;
}

void GroupTip::advance(const Venue& venue, const BlockHeader& next) {
  block = next.height;
  header = venue.digest(next);
  time = next.time;
  phase = next.phase;
  window_size = next.window_size;
  if (next.progress) settled = next.progress->settled;
}

BlockHeader GroupTip::next_header(ByteView entries, Time closed_at, Phase in) const {
  BlockHeader next{
      .group = group,
      .epoch = epoch,
      .tenure = term.tenure,
      .height = block + 1,
      .time = closed_at,
      .phase = in,
      .size = static_cast<u32>(entries.size()),
      .previous = header,
      .entries_root = entries_root(entries),
      .progress = settled.transform([&](BlockHeight before) { return progress_of(entries, before); })};
  if (in == Phase::window)
    next.window_size = static_cast<u32>(window_size + encoded_size(Block{.header = next}) + entries.size());
  return next;
}

}  // namespace sunbook
