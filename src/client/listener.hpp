#pragma once

#include "core/interface.hpp"
#include "protocol/packet.hpp"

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
  // A window's answer to a message, in the order of submission: `queued`, or a reject. It is not a record of
  // the session, and the message's records follow as usual. It is an early answer, so a failover can overturn
  // even a reject: do not place the order again before its final one. Around the boundary, it can be about a
  // message that the old epoch had applied already; that message is not applied again.
  virtual void on_queued(const Record& /*answer*/) {}

  // The book will move, or has moved. The session follows by itself.
  virtual void on_notice(const Notice& /*notice*/) {}

  // The client was away for so long that the venue no longer has the records from `first` up to `next`.
  // Any of those that were reported as executed will not be reported as final.
  virtual void on_lost(RecordSeq /*first*/, RecordSeq /*next*/) {}
};

}  // namespace sunbook
