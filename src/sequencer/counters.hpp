#pragma once

#include "engine/lanes/counters.hpp"

namespace sunbook {

struct SequencerCounters {
  u64 packets{};   // logged
  u64 messages{};  // in those
  u64 queued{};    // of those messages, in windows
  u64 polls{};
  u64 duplicates{};
  u64 busy{};
  u64 shed{};         // of those, for being over a fair share
  u64 out_of_turn{};  // a wrong number or epoch, a stale poll or a closed session
  u64 misdirected{};  // to another lane's port
  u64 dropped_malformed{};
  u64 dropped_unknown_session{};
  u64 dropped_bad_tag{};
  u64 dropped_polls{};
  u64 dropped_transactions{};
  u64 disconnects{};
  u64 gate_halts{};
  u64 records_evicted{};
  u64 references{};   // packets that went to the crew as such
  u64 fallbacks{};    // of a session to full frames
  u64 stale{};        // packets whose committee tag was for another interval
  u64 hints{};        // forced packets that were applied ahead of their blocks
  u64 suspensions{};  // of sessions with a bad committee tag
  LaneCounters lanes;
};

}  // namespace sunbook
