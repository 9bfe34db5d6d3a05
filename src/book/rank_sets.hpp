#pragma once

#include <optional>

#include "book/pool.hpp"

namespace sunbook {

// Ordered sets of numbers below 2^30, as trees of 64-bit masks in one hash table. Any operation takes at most
// five steps up and five down, and memory follows the count of members, however far apart they are.
class RankSets {
 public:
  RankSets(Capacity members, u64 seed)
      : words_({.most = members.most * depths, .expected = members.expected / 8 + 64}, seed) {}

  void insert(u32 set, u32 rank) {
    for (u32 depth = 0; depth < depths; ++depth) {
      const u64 key = key_of(set, depth, rank);
      if (const Handle word = words_.find(key); word != 0) {
        words_[word].bits |= bit_of(depth, rank);
        return;
      }
      words_[words_.insert(key)].bits = bit_of(depth, rank);
    }
  }

  void erase(u32 set, u32 rank) {
    for (u32 depth = 0; depth < depths; ++depth) {
      const Handle word = words_.find(key_of(set, depth, rank));
      words_[word].bits &= ~bit_of(depth, rank);
      if (words_[word].bits != 0) return;
      words_.erase(word);
    }
  }

  // The least member above `rank`, which need not be a member.
  [[nodiscard]] std::optional<u32> after(u32 set, u32 rank) const {
    for (u32 depth = 0; depth < depths; ++depth) {
      u64 above = bits_at(set, depth, rank) & ~(bit_of(depth, rank) * 2 - 1);
      if (above == 0) continue;
      u64 prefix = u64{rank} >> (6 * depth + 6);
      while (true) {
        prefix = prefix * 64 + static_cast<u64>(std::countr_zero(above));
        if (depth == 0) return static_cast<u32>(prefix);
        above = bits_at(set, depth - 1, static_cast<u32>(prefix << (6 * depth)));
        --depth;
      }
    }
    return std::nullopt;
  }

 private:
  static constexpr u32 depths = 5;

  struct Word {
    u64 key;
    u64 bits;
    Handle* back;
    Handle chain;
  };

  static u64 key_of(u32 set, u32 depth, u32 rank) {
    return make_key(set * 8 + depth, static_cast<u32>(u64{rank} >> (6 * depth + 6)));
  }
  static u64 bit_of(u32 depth, u32 rank) { return u64{1} << (rank >> (6 * depth) & 63U); }

  // A missing word reads as place 0, which has no bits.
  [[nodiscard]] u64 bits_at(u32 set, u32 depth, u32 rank) const {
    return words_[words_.find(key_of(set, depth, rank))].bits;
  }

  KeyedPool<Word> words_;
};

}  // namespace sunbook
