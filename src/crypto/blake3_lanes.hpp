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
#include <utility>

#include "core/types.hpp"

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE::blake3 {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<u32>;
using Vector = hn::Vec<Words>;
using Chain = std::array<u32, 8>;
using Order = std::array<size_t, 16>;
using Block = std::array<u32, 16>;

inline constexpr size_t lanes = hn::MaxLanes(Words{});
inline constexpr Chain initial{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                               0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
inline constexpr u32 chunk_start = 1;
inline constexpr u32 chunk_end = 2;
inline constexpr u32 root = 8;
inline constexpr u32 keyed = 16;
inline constexpr size_t rounds = 7;

// Which word of the block each step of each round takes.
inline constexpr auto schedule = [] {
  constexpr Order shuffle{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<Order, rounds> order{};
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

// Keeps the steps in the order written. Left alone, compilers regroup the sums, which lengthens the critical
// path, and run out of registers.
HWY_INLINE Vector pinned(Vector value) {
#if HWY_TARGET <= HWY_SSE2
  asm volatile("" : "+v"(value.raw));
#endif
  return value;
}

// Mixes 0 to 3 of a round each take a column of the state, and 4 to 7 a diagonal.
constexpr size_t place(size_t mix, size_t row) { return 4 * row + (mix + mix / 4 * row) % 4; }

// One of the eight steps of a mix, which change a, d, c and b in turn. Those that change a take in `word`.
template <size_t Step>
HWY_INLINE void mix_step(Vector& a, Vector& b, Vector& c, Vector& d, const Vector& word) {
  if constexpr (Step % 4 == 0) a = pinned(hn::Add(pinned(hn::Add(a, word)), b));
  if constexpr (Step % 4 == 1) d = pinned(turn<Step == 1 ? 16 : 8>(hn::Xor(d, a)));
  if constexpr (Step % 4 == 2) c = pinned(hn::Add(c, d));
  if constexpr (Step % 4 == 3) b = pinned(turn<Step == 3 ? 12 : 7>(hn::Xor(b, c)));
}

template <size_t Mix, size_t Step>
HWY_INLINE void mix_in_place(State& state, const State& block, const Order& order) {
  mix_step<Step>(state.v[place(Mix, 0)], state.v[place(Mix, 1)], state.v[place(Mix, 2)],
                 state.v[place(Mix, 3)], block.v[order[2 * Mix + Step / 4]]);
}

// Two mixes go side by side, as more would not fit in the registers.
template <size_t... Tick>
HWY_INLINE void round(State& state, const State& block, const Order& order, std::index_sequence<Tick...>) {
  (mix_in_place<Tick / 16 * 2 + Tick % 2, Tick / 2 % 8>(state, block, order), ...);
}

HWY_INLINE State start(const Chain& chain, Vector counters, u32 size, u32 flags) {
  const Words d;
  State state;
#pragma GCC unroll 12
  for (size_t i = 0; i < 12; ++i) state.v[i] = hn::Set(d, i < 8 ? chain[i] : initial[i - 8]);
  state.v[12] = counters;
  state.v[13] = hn::Zero(d);
  state.v[14] = hn::Set(d, size);
  state.v[15] = hn::Set(d, flags);
  return state;
}

// From the state after the last round. The first eight words are the hash, or the next chaining value.
HWY_INLINE Vector output(const State& state, const Chain& chain, size_t word) {
  return hn::Xor(state.v[word], word < 8 ? state.v[word + 8] : hn::Set(Words{}, chain[word - 8]));
}

// The first eight words of output, and then zeros.
HWY_INLINE State compress(const Chain& chain, const State& block, u32 size, u32 flags) {
  State state = start(chain, hn::Zero(Words{}), size, flags);
#pragma GCC unroll 7
  for (const Order& order : schedule) round(state, block, order, std::make_index_sequence<64>{});
#pragma GCC unroll 16
  for (size_t word = 0; word < 16; ++word)
    state.v[word] = word < 8 ? output(state, chain, word) : hn::Zero(Words{});
  return state;
}

}  // namespace sunbook::HWY_NAMESPACE::blake3
HWY_AFTER_NAMESPACE();

#endif
