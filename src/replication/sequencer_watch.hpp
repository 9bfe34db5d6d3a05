#pragma once

#include "protocol/timing.hpp"

namespace sunbook {

// Decides whether a voter has given up on the sequencer. It counts only time in which the voter itself was
// running, so a stall of the whole machine is nobody's silence.
class SequencerWatch {
 public:
  explicit SequencerWatch(const Timing& timing) : timing_(timing) {}

  void heard() { heard_ = true; }
  // A valid block has come. One whose time is far from this clock's is as good as none.
  void closed(Time block_time, Time latest, Time now);
  void new_tenure();

  // `waiting` says that the sequencer has blocks that are not final, and so may have halted.
  Time tick(bool waiting, Time now);
  [[nodiscard]] bool suspects() const {
    return silent_ >= silence_allowed() || blockless_ >= blockless_allowed();
  }

 private:
  [[nodiscard]] Duration silence_allowed() const { return timing_.silence * (started_ ? 1 : 4); }
  [[nodiscard]] Duration blockless_allowed() const;

  Timing timing_;
  Time ticked_ = never;
  Duration silent_;
  Duration blockless_;
  bool heard_ = false;
  bool waiting_ = false;
  bool lagging_ = false;
  bool started_ = false;  // the tenure has had a block
  u64 false_starts_ = 0;
};

}  // namespace sunbook
