#pragma once

#include <bit>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace sunbook {

// Which slots of a table have changed since someone last asked.
class Touched {
 public:
  explicit Touched(size_t slots) : words_(slots / 64 + 1) {}

  void mark(size_t slot) { words_[slot / 64] |= u64{1} << (slot % 64); }

  // Visits the marked slots in ascending order, and clears them.
  template <class Visit>
  void drain(Visit visit) {
    for (size_t word = 0; word < words_.size(); ++word) {
      for (u64 bits = std::exchange(words_[word], 0); bits != 0; bits &= bits - 1) {
        visit(static_cast<u32>(word * 64) + static_cast<u32>(std::countr_zero(bits)));
      }
    }
  }

 private:
  std::vector<u64> words_;
};

}  // namespace sunbook
