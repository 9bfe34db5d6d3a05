#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "core/types.hpp"

namespace sunbook {

// Which slots of a table may have changed since someone last asked. One mark stands for `Run` neighbours, so
// that marking is a single store into a small array.
template <u32 Run = 1>
class Touched {
 public:
  explicit Touched(size_t slots) : marks_(slots / Run + 1), slots_(slots) {}

  void mark(size_t slot) { marks_[slot / Run] = Mark::touched; }
  // For slots that threads share out. It seldom writes, so they can all keep the marks cached.
  void mark_shared(size_t slot) {
    if (marks_[slot / Run] != Mark::touched) mark(slot);
  }

  // Visits the marked slots in ascending order, and clears them.
  template <class Visit>
  void drain(Visit visit) {
    for (size_t run = 0; run < marks_.size(); ++run) {
      if (std::exchange(marks_[run], Mark::clear) == Mark::clear) continue;
      for (size_t slot = run * Run; slot < std::min(slots_, (run + 1) * Run); ++slot)
        visit(static_cast<u32>(slot));
    }
  }

 private:
  // Not a plain byte, which the compiler would have to assume can be any other object.
  enum class Mark : u8 { clear, touched };

  std::vector<Mark> marks_;
  size_t slots_;
};

}  // namespace sunbook
