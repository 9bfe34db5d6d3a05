// BLAKE3 of many short inputs at once, in the widest vectors that this processor has. The library's vector
// code serves only long inputs.
#pragma once

#include "crypto/hash.hpp"

namespace sunbook {

// Replaces each value by its `hash`, `times` over.
void hash_each(std::span<Hash> values, u32 times);

// One block of BLAKE3, and one cache line.
struct alignas(64) HashPair {
  std::array<Hash, 2> halves{};
};

struct PairJob {
  const HashPair* input;
  Hash* output;
};

// Sets each output to the `keyed_hash` of its input. No output may lie in an input.
void hash_pairs(const Hash& key, std::span<const PairJob> jobs);

}  // namespace sunbook
