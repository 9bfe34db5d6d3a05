#pragma once

#include <boost/container/static_vector.hpp>

#include "core/slab.hpp"
#include "peer/membership.hpp"
#include "protocol/copies.hpp"

namespace sunbook {

// The sequencer's end of the data tier. It makes thin frames, and keeps track of whose copies can be relied
// on.
class Referrer {
 public:
  explicit Referrer(const Membership& membership);

  // Takes the first of a run of entries, as many as one frame holds. The frame lasts until the next call.
  ThinFrame thin(const StreamPosition& at, ByteView& entries);

  // Its packets go in full until the data nodes can know of it.
  void opened(SessionId session, Time now);
  // Its packets go in full for a while, and for longer each time. False if they do already.
  bool fall_back(SessionId session, Time now);

  [[nodiscard]] u64 referred() const { return referred_; }

 private:
  static constexpr size_t room = max_slice - sizeof(TagKey) - sizeof(u32);
  static constexpr size_t most_references = 40;

  struct Pause {
    Time until;
    Duration span;
  };

  [[nodiscard]] Pause& pause_of(SessionId session) { return pauses_[session.value & (pauses_.size() - 1)]; }
  [[nodiscard]] TagKey key_at(const StreamPosition& at) const;

  TagKey secret_;
  Slab<Pause> pauses_;  // by the session's slot
  std::array<u8, room> buffer_{};
  u64 referred_ = 0;
};

}  // namespace sunbook
