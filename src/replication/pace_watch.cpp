#include "replication/pace_watch.hpp"

#include "protocol/entry.hpp"

namespace sunbook {

const SignedHeader* PaceWatch::oldest_unsettled(const BlockHeader& header) const {
  if (!header.progress) return nullptr;
  const auto found = std::ranges::upper_bound(unsettled_, header.progress->settled, {},
                                              [](const SignedHeader& one) { return one.header.height; });
  return found != unsettled_.end() && found->header.tenure == header.tenure ? &*found : nullptr;
}

bool PaceWatch::see(NodeId sequencer, const BlockReceiver::Held& held) {
  const BlockHeader& header = held.block->header;
  const SignedHeader* oldest = oldest_unsettled(header);
  if (is_late(header)) {
    convicted_ = true;
    context_.tribunal->charge_if_signed(
        chain::Censorship{.sequencer = sequencer, .first = *oldest, .second = held.head()});
  }
  // An honest one closes no block while it is halted, and settles all that it can before any that it does
  // close.
  bool stays_halted = halted_;
  for (ByteView rest = held.block->entries; const auto entry = take_entry(rest);) {
    if (const auto gate = control_of<Gate>(*entry)) {
      halted_ = gate->closed != 0;
      stays_halted = stays_halted && halted_;
    }
  }
  const bool dawdles = oldest != nullptr && header.time - oldest->header.time > founding_.gate * 2;

  while (!unsettled_.empty() && unsettled_.front().header.height <= header.progress->settled)
    unsettled_.pop_front();
  if (header.phase == Phase::trading && unsettled_.size() < most_unfinal_blocks)
    unsettled_.push_back(held.head());
  return !stays_halted && !dawdles;
}

}  // namespace sunbook
