#include "protocol/outbox.hpp"

#include "core/codec.hpp"

namespace sunbook {

void Outbox::flush() {
  if (count_ == 0) return;
  const size_t count = std::exchange(count_, 0);
  const size_t untagged = std::exchange(untagged_, 0);
  used_ = 0;
  std::array<Tag, capacity> tags;
  siphash_many(std::span(jobs_).first(untagged), tags);
  for (size_t i = 0; i < untagged; ++i) {
    const ByteView message = jobs_[i].message;
    encode_at(buffer_.data() + (message.data() - buffer_.data()) + message.size(), tags[i]);
  }
  sink_.send(std::span(datagrams_).first(count));
}

}  // namespace sunbook
