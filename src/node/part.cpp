#include "node/part.hpp"

namespace sunbook {

void LocalStream::push(const PeerMessage& message) {
  std::array<u8, max_datagram> buffer;
  const auto size = static_cast<u16>(encoded_size(message));
  encode_at(encode_at(buffer.data(), size), message);
  if (queue_.write_available() >= sizeof size + size) queue_.push(buffer.data(), sizeof size + size);
}

void LocalStream::drain(const std::function<void(const PeerMessage&)>& handle) {
  std::array<u8, max_datagram> buffer;
  while (queue_.pop(buffer.data(), sizeof(u16)) != 0) {
    const size_t size = queue_.pop(buffer.data(), load<u16>(buffer.data()));
    handle(decode<PeerMessage>({buffer.data(), size}).value());
  }
}

void Batch::add(CommitPtr commit) {
  const size_t size = encoded_size(*commit);
  bytes_ += size;
  backlog_ += size;
  commits_.push_back(std::move(commit));
}

}  // namespace sunbook
