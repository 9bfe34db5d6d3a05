#pragma once

#include "engine/lanes/docket.hpp"

namespace sunbook {

// The orders that the matcher has yet to examine, by position.
class Agenda {
 public:
  explicit Agenda(size_t packets)
      : due_((packets + 1) * positions_per_packet / 64 + 1), places_(due_.size() * 64) {
    offers_.reserve(packets * positions_per_packet);
  }

  // False if it is there already.
  bool add(const Offer& offer) {
    u64& word = due_[offer.arrives / 64];
    const u64 bit = u64{1} << (offer.arrives % 64);
    if ((word & bit) != 0) return false;
    word |= bit;
    places_[offer.arrives] = static_cast<u32>(offers_.size());
    offers_.push_back(offer);
    first_ = std::min(first_, offer.arrives / 64);
    end_ = std::max(end_, offer.arrives / 64 + 1);
    return true;
  }

  std::optional<Offer> take_before(Position end) {
    while (first_ < end_ && due_[first_] == 0) ++first_;
    if (first_ >= end_) return std::nullopt;
    const Position next = first_ * 64 + static_cast<Position>(std::countr_zero(due_[first_]));
    if (next >= end) return std::nullopt;
    due_[first_] &= due_[first_] - 1;
    return offers_[places_[next]];
  }

  // Once all are taken.
  void restart() {
    offers_.clear();
    first_ = end_ = 0;
  }

 private:
  std::vector<u64> due_;  // a bit for each position
  Slab<u32> places_;      // in `offers_`
  std::vector<Offer> offers_;
  u32 first_ = 0;  // no word outside these has a bit
  u32 end_ = 0;
};

}  // namespace sunbook
