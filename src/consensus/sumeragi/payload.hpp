// A payload on its way, in slices that fit a datagram and chunks that can be checked.
#pragma once

#include <deque>
#include "consensus/sumeragi/messages.hpp"

namespace sunbook::sumeragi {

Manifest manifest_of(ByteView payload, u64 chunk_bytes);
// Empty past the end.
ByteView slice_of(ByteView payload, u32 index);
bool is_sound(const Manifest& manifest, size_t most_bytes);

class Inflow {
 public:
  enum class Arrival : u8 { useless, slice, chunk, false_chunk };

  // The manifest must be sound.
  explicit Inflow(const Manifest& manifest);

  Arrival add(u32 index, ByteView bytes);
  // What to ask for next, so that up to `window` are on their way. Often nothing.
  std::vector<u32> ask(size_t window);
  // What was asked for is taken to be lost.
  void start_over();

  [[nodiscard]] size_t missing_chunks() const { return missing_chunks_; }
  [[nodiscard]] Bytes take() && { return std::move(bytes_); }

 private:
  [[nodiscard]] u32 slices_in(u32 chunk) const;

  Manifest manifest_;
  Bytes bytes_;
  std::vector<bool> has_;    // by slice
  std::vector<u32> counts_;  // by chunk
  size_t missing_chunks_;
  std::deque<u32> asked_;
  u32 next_ = 0;
};

}  // namespace sunbook::sumeragi
