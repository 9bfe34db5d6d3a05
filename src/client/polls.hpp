#pragma once

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <optional>
#include <utility>
#include "core/time.hpp"

namespace sunbook {

// A session's unanswered polls, and how long it waits before it sends another. A far sequencer may answer one
// only after several more have left.
class Polls {
 public:
  // Returns its number. `sent_before` is the first packet that has not left ahead of it.
  u64 begin(PacketSeq sent_before, Time now) {
    // Numbered by the clock, so that no answer to an earlier client's poll can pass for the answer to this
    // one.
    number_ = std::max(number_ + 1, now.value);
    if (open_.size() == open_.capacity()) open_.erase(open_.begin());
    open_.push_back({.number = static_cast<u32>(number_), .sent_at = now, .sent_before = sent_before});
    return number_;
  }

  [[nodiscard]] bool is_open(u32 number) const { return std::ranges::contains(open_, number, &Poll::number); }

  // For an open one: the packets before the result have arrived, or are lost.
  PacketSeq answered(u32 number, Time now) {
    const auto poll = std::ranges::find(open_, number, &Poll::number);
    const PacketSeq sent_before = poll->sent_before;
    round_trip_ = std::min(round_trip_.value_or(now - poll->sent_at), now - poll->sent_at);
    open_.erase(open_.begin(), poll + 1);
    return sent_before;
  }

  // Those that are open say nothing of packets that are sent again from now on.
  void rewound() {
    for (Poll& poll : open_) poll.sent_before = {};
  }
  void forget() { open_.clear(); }
  void new_home() {
    round_trip_.reset();
    forget();
  }
  // False if this client has used that number already.
  bool skip_past(u64 number) { return std::exchange(number_, std::max(number_, number)) < number; }

  [[nodiscard]] Duration least_patience() const {
    return std::max(millis(10), round_trip_.value_or(Duration{}) * 5 / 4);
  }
  [[nodiscard]] Duration most_patience() const { return std::max(millis(200), least_patience()); }

 private:
  struct Poll {
    u32 number;
    Time sent_at;
    PacketSeq sent_before;
  };

  boost::container::static_vector<Poll, 32> open_;
  u64 number_ = 0;
  std::optional<Duration> round_trip_;  // the shortest in this epoch
};

}  // namespace sunbook
