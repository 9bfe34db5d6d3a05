#pragma once

#include <bitset>

#include "core/types.hpp"

namespace sunbook {

// Admits each number once. One that is far below the highest is refused unseen.
class ReplayWindow {
 public:
  bool admit(u64 number) {
    if (number <= highest_ && highest_ - number >= size) return false;
    if (number > highest_ && number - highest_ >= size) {
      seen_.reset();
      highest_ = number;
    }
    while (highest_ < number) seen_.reset(++highest_ % size);
    if (seen_.test(number % size)) return false;
    seen_.set(number % size);
    return true;
  }

 private:
  static constexpr u64 size = 2048;

  u64 highest_ = 0;
  std::bitset<size> seen_;
};

}  // namespace sunbook
