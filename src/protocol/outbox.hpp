#pragma once

#include "core/datagram.hpp"
#include "crypto/siphash.hpp"

namespace sunbook {

// Gathers datagrams, so that their tags are computed, and they are sent, many at a time.
class Outbox {
 public:
  explicit Outbox(DatagramSink& sink) : sink_(sink) {}

  // Returns room for `size` bytes, to be filled before the next call. Their tag will follow them, and then
  // `padding` zeros. The key must last until the flush.
  u8* add(const Address& to, const TagKey& key, size_t size, size_t padding = 0, u8 lane = 0) {
    const size_t total = size + sizeof(Tag) + padding;
    if (count_ == capacity) flush();
    u8* start = buffer_.data() + used_;
    std::fill_n(start + size + sizeof(Tag), padding, 0);
    jobs_[count_] = {.key = &key, .message = {start, size}};
    datagrams_[count_] = {.bytes = {start, total}, .peer = to, .lane = lane};
    ++count_;
    used_ += total;
    return start;
  }

  void flush();

 private:
  static constexpr size_t capacity = 64;

  DatagramSink& sink_;
  size_t count_ = 0;
  size_t used_ = 0;
  std::array<TagJob, capacity> jobs_{};
  std::array<Datagram, capacity> datagrams_{};
  Bytes buffer_ = Bytes(capacity * max_datagram);
};

}  // namespace sunbook
