#pragma once

#include <map>

#include "core/bytes.hpp"

namespace sunbook {

// Puts bytes together from slices that come in any order, and any number of times.
class Assembly {
 public:
  // Slices that wait behind a gap are dropped once they weigh more than this.
  explicit Assembly(size_t most_waiting) : most_waiting_(most_waiting) {}

  void add(u64 offset, ByteView slice);

  // All up to the first gap.
  [[nodiscard]] const Bytes& prefix() const { return prefix_; }
  Bytes take() { return std::move(prefix_); }
  // Where the first gap ends, if something waits behind it.
  [[nodiscard]] std::optional<u64> gap_end() const {
    return waiting_.empty() ? std::nullopt : std::optional(waiting_.begin()->first);
  }
  // The memory that it holds, roughly.
  [[nodiscard]] size_t weight() const { return prefix_.size() + waiting_weight_; }

 private:
  void extend(u64 offset, ByteView slice);

  size_t most_waiting_;
  Bytes prefix_;
  std::map<u64, Bytes> waiting_;
  size_t waiting_weight_ = 0;
};

}  // namespace sunbook
