// TESLA key chains: c(length) is the secret head, c(k - 1) is the hash of c(k), and c(0) is the public
// anchor.
#pragma once

#include <bit>

#include "crypto/hash.hpp"

namespace sunbook {

// c(k - steps) from c(k).
Hash hash_back(Hash value, u32 steps);

// Gives a chain's values in the order of their use, which is against the direction of hashing, from a few
// stored ones (Jakobsson's pebbles). A step of one index costs at most 15 hashes, and no jump costs more than
// `length`.
class HashChain {
 public:
  static constexpr u32 max_length = 28'800;

  // Walks all the chains once, side by side, and leaves each at `index`.
  // `length` is from 1 to `max_length`, and no index may be above it.
  static std::vector<HashChain> walk(std::span<const Hash> heads, u32 length, u32 index);

  // c(index). A later index becomes the position. An earlier one is hashed back from the position, which
  // stays.
  Hash at(u32 index);

  [[nodiscard]] const Hash& anchor() const { return anchor_; }
  [[nodiscard]] u32 position() const { return length_ - depth_; }
  // How many `at` has computed.
  [[nodiscard]] u64 hashes() const { return hashes_; }

  // The last is the head.
  static constexpr size_t pebble_count = std::bit_width(max_length) + 1;

 private:
  void move_to(u32 depth);
  Hash spend(const Hash& value, u32 steps);

  std::array<Hash, pebble_count> pebbles_{};
  Hash anchor_{};
  u32 length_{};
  u32 depth_{};  // of the position, in hashes below the head
  u64 hashes_{};
};

}  // namespace sunbook
