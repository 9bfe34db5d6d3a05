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
    u8* start = add_whole(to, total, lane);
    std::fill_n(start + size + sizeof(Tag), padding, 0);
    jobs_[untagged_++] = {.key = &key, .message = {start, size}};
    return start;
  }
  // For a datagram that its caller tags.
  u8* add_whole(const Address& to, size_t size, u8 lane = 0) {
    if (count_ == capacity) flush();
    u8* start = buffer_.data() + used_;
    datagrams_[count_++] = {.bytes = {start, size}, .peer = to, .lane = lane};
    used_ += size;
    return start;
  }

  void flush();

 private:
  static constexpr size_t capacity = 64;

  DatagramSink& sink_;
  size_t count_ = 0;
  size_t untagged_ = 0;
  size_t used_ = 0;
  std::array<TagJob, capacity> jobs_{};
  std::array<Datagram, capacity> datagrams_{};
  Bytes buffer_ = Bytes(capacity * max_datagram);
};

}  // namespace sunbook
