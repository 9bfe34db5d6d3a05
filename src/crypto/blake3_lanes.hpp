// BLAKE3's compression function, once in each lane of a vector. It is for files that Highway compiles once
// for each instruction set, so its guard lets it in once for each.
#if defined(SUNBOOK_BLAKE3_LANES) == defined(HWY_TARGET_TOGGLE)
#ifdef SUNBOOK_BLAKE3_LANES
#undef SUNBOOK_BLAKE3_LANES
#else
#define SUNBOOK_BLAKE3_LANES
#endif

#include <hwy/highway.h>

#include <array>
#include <bit>

#include "core/types.hpp"

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE::blake3 {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<u32>;
using Vector = hn::Vec<Words>;
using Chain = std::array<u32, 8>;
using Block = std::array<u32, 16>;

inline constexpr Chain initial{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                               0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
inline constexpr u32 chunk_start = 1;
inline constexpr u32 chunk_end = 2;
inline constexpr u32 root = 8;
inline constexpr u32 keyed = 16;
inline constexpr size_t rounds = 7;

// Which word of the block each step of each round takes.
inline constexpr auto schedule = [] {
  constexpr std::array<size_t, 16> shuffle{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<std::array<size_t, 16>, rounds> order{};
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < 16; ++i) order[round][i] = round == 0 ? i : order[round - 1][shuffle[i]];
  }
  return order;
}();

// Sixteen words for each lane.
struct State {
  Vector v[16];  // NOLINT(modernize-avoid-c-arrays): std::array would drop a vector's attributes
};

// By whole bytes it is one shuffle, where there is no instruction that rotates.
template <int Bits>
HWY_INLINE Vector turn(Vector value) {
#if HWY_TARGET == HWY_AVX2
  if constexpr (Bits % 8 == 0) {
    constexpr u32 first = std::rotr(0x03020100U, Bits);
    constexpr u32 step = 0x04040404;
    return hn::TableLookupBytes(
        value, hn::Dup128VecFromValues(Words{}, first, first + step, first + 2 * step, first + 3 * step));
  }
#endif
  return hn::RotateRight<Bits>(value);
}

// A word of a block is the same in all lanes, or a vector already.
HWY_INLINE Vector word_of(const Block& block, size_t word) { return hn::Set(Words{}, block[word]); }
HWY_INLINE Vector word_of(const State& blocks, size_t word) { return blocks.v[word]; }

// Half of the mixing of four columns, or of four diagonals, side by side.
template <size_t Shift, int First, int Second, class Input>
HWY_INLINE void mix(State& state, const Input& block, const size_t* order) {
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    Vector& a = state.v[i];
    Vector& b = state.v[4 + (i + Shift) % 4];
    Vector& c = state.v[8 + (i + 2 * Shift) % 4];
    Vector& d = state.v[12 + (i + 3 * Shift) % 4];
    a = hn::Add(hn::Add(a, word_of(block, order[2 * i])), b);
    d = turn<First>(hn::Xor(d, a));
    c = hn::Add(c, d);
    b = turn<Second>(hn::Xor(b, c));
  }
}

// The first eight words of the result are the hash, or the next chaining value.
template <class Input>
HWY_INLINE State compress(const Chain& chain, const Input& block, Vector counters, u32 size, u32 flags) {
  const Words d;
  State state;
#pragma GCC unroll 12
  for (size_t i = 0; i < 12; ++i) state.v[i] = hn::Set(d, i < 8 ? chain[i] : initial[i - 8]);
  state.v[12] = counters;
  state.v[13] = hn::Zero(d);
  state.v[14] = hn::Set(d, size);
  state.v[15] = hn::Set(d, flags);
#pragma GCC unroll 7
  for (const auto& order : schedule) {
    mix<0, 16, 12>(state, block, order.data());
    mix<0, 8, 7>(state, block, &order[1]);
    mix<1, 16, 12>(state, block, &order[8]);
    mix<1, 8, 7>(state, block, &order[9]);
  }
#pragma GCC unroll 8
  for (size_t i = 0; i < 8; ++i) {
    state.v[i] = hn::Xor(state.v[i], state.v[i + 8]);
    state.v[i + 8] = hn::Xor(state.v[i + 8], hn::Set(d, chain[i]));
  }
  return state;
}

}  // namespace sunbook::HWY_NAMESPACE::blake3
HWY_AFTER_NAMESPACE();

#endif
