#pragma once

#include "core/interface.hpp"
#include "protocol/message.hpp"

namespace sunbook {

// What an application hears of a session. Each kind of call comes in order of record number. A listener may
// submit messages, but must not drive the session or its connection in any other way.
class Listener : public Interface {
 public:
  // The sequencer's early answer. It nearly always becomes final, but a failover can void it.
  virtual void on_executed(RecordSeq /*number*/, const Record& /*record*/) {}
  // Exactly once for each record, and never taken back.
  virtual void on_final(RecordSeq /*number*/, const Record& /*record*/) {}
  // The executed records from this number on did not stand. The session resends the messages behind them, and
  // the new answers take these numbers.
  virtual void on_voided(RecordSeq /*first*/) {}
  // The client was away for so long that the venue no longer has the records from `first` up to `next`.
  // Any of those that were reported as executed will not be reported as final.
  virtual void on_lost(RecordSeq /*first*/, RecordSeq /*next*/) {}
};

}  // namespace sunbook
