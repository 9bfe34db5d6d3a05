#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <deque>

#include "protocol/copies.hpp"
#include "protocol/peer.hpp"

namespace sunbook {

// The latest copies from the data nodes, from which thin frames are made whole. A copy is believed only if it
// has the digest that the sequencer gave.
class CopyStore {
 public:
  // Room for a second's packets at a few million messages a second.
  static constexpr size_t usual_capacity = size_t{1} << 17U;

  enum class Outcome : u8 { whole, lacking, malformed };

  // `seed` is secret, since clients choose the numbers.
  explicit CopyStore(u64 seed, size_t capacity = usual_capacity)
      : capacity_(capacity), places_(0, Hasher{seed}) {}

  // False if they are malformed.
  bool add(const Copies& copies);
  // Sets `entries` if the frame is whole, and adds to `lacking` if it is not.
  Outcome restore(const ThinFrame& frame, Bytes& entries, std::vector<SessionId>& lacking);

  [[nodiscard]] u64 added() const { return added_; }

 private:
  struct Copy {
    u8 size;
    std::array<u8, request_size(max_messages)> bytes;

    [[nodiscard]] Request request() const { return *Request::parse({bytes.data(), size}); }
  };

  struct Hasher {
    size_t operator()(const CopyId& id) const;
    u64 seed;
  };

  size_t capacity_;
  std::deque<Copy> ring_;
  boost::unordered_flat_map<CopyId, u32, Hasher> places_;
  u64 added_ = 0;
  std::vector<TagJob> jobs_;
  std::vector<Reference> references_;  // by job
  std::vector<Tag> digests_;
};

}  // namespace sunbook
