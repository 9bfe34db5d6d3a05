#pragma once

#include "core/team.hpp"
#include "protocol/allowance.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// What a sequencer knows of a session besides what the log says. While lanes run, only its own touches it.
struct alignas(apart) SessionLink {
  SessionId session;
  u8 lane;
  u8 port;        // its lane, once its client sends there; or 0
  bool has_keys;  // for the responder's epoch
  bool has_shared;
  bool unsent;     // it is on the list of those with records to send
  bool unmarked;   // it is on the list of those that the next block must mark
  bool suspended;  // in this tenure
  SessionKeys keys;
  u32 noticed;         // the number of the last notice that it was sent
  Address address;     // where its last fresh packet came from
  PacketSeq admitted;  // the last, which may be ahead of the engine
  RecordSeq sent;
  Allowance allowance;
  u32 period;              // of its lane's, in which it last had a packet admitted
  u32 messages;            // in that period
  u32 refused;             // the last of its lane's batches in which it was turned away
  RecordSeq final_record;  // the first that is not final
  PacketSeq final_packet;
  std::array<RecordSeq, 16> answers;  // none of a latest packet's records come before this; 0 if not known

  // Off the path of an order.
  Address caller;  // where a packet came from before this tenure
  u64 last_poll;
  Throttle polls;
  Secret shared;
  std::optional<u16> other_epoch;  // of its last packet for another epoch than the one being traded
  SessionKeys other_keys;
  Throttle redirects;
  Throttle hints;
};

}  // namespace sunbook
