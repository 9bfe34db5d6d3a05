#include "replication/sequencer_watch.hpp"

#include <utility>

namespace sunbook {

void SequencerWatch::closed(Time block_time, Time latest, Time now) {
  started_ = true;
  false_starts_ = 0;
  lagging_ = block_time + clock_tolerance < now || block_time > latest;
  if (!lagging_) blockless_ = {};
}

void SequencerWatch::new_tenure() {
  if (!std::exchange(started_, false)) false_starts_ = std::min<u64>(false_starts_ + 1, 6);
  silent_ = blockless_ = {};
  lagging_ = false;
  heard_ = true;
}

// A successor may have to replay first. It gets longer each time, so that a slow one still gets through.
Duration SequencerWatch::blockless_allowed() const {
  const Duration usual = idle_block_interval * 2 + timing_.silence * 2;
  return started_ ? usual : usual * (u64{2} << false_starts_);
}

Time SequencerWatch::tick(bool waiting, Time now) {
  const Duration passed = std::min(now - std::exchange(ticked_, now), timing_.heartbeat() * 3 / 2);
  silent_ = std::exchange(heard_, false) ? Duration{} : silent_ + passed;
  if (!std::exchange(waiting_, waiting) || lagging_) blockless_ += passed;
  return now + (silent_ < silence_allowed() ? std::min(timing_.heartbeat(), silence_allowed() - silent_)
                                            : timing_.heartbeat());
}

}  // namespace sunbook
