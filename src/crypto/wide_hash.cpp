#include "crypto/wide_hash.hpp"

#include <bit>
#include <cstring>

#include "crypto/hash.hpp"

// Highway compiles this file once for each instruction set. These would add nothing to AVX-512, AVX2 and
// SSE2.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crypto/wide_hash.cpp"
#include <hwy/foreach_target.h>
// The line above must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<u32>;
using Vector = hn::Vec<Words>;
using Chain = std::array<u32, 8>;
using Block = std::array<u32, 16>;

constexpr Chain initial{0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                        0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
constexpr u32 chunk_start = 1;
constexpr u32 chunk_end = 2;
constexpr u32 root = 8;
constexpr size_t rounds = 7;

// Which word of the block each step of each round takes.
constexpr auto schedule = [] {
  constexpr std::array<size_t, 16> shuffle{2, 6, 3, 10, 7, 0, 4, 13, 1, 11, 12, 5, 9, 14, 15, 8};
  std::array<std::array<size_t, 16>, rounds> order{};
  for (size_t round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < 16; ++i) order[round][i] = round == 0 ? i : order[round - 1][shuffle[i]];
  }
  return order;
}();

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

// Half of the mixing of four columns, or of four diagonals, side by side.
template <size_t Shift, int First, int Second>
HWY_INLINE void mix(State& state, const Block& block, const size_t* order) {
#pragma GCC unroll 4
  for (size_t i = 0; i < 4; ++i) {
    Vector& a = state.v[i];
    Vector& b = state.v[4 + (i + Shift) % 4];
    Vector& c = state.v[8 + (i + 2 * Shift) % 4];
    Vector& d = state.v[12 + (i + 3 * Shift) % 4];
    a = hn::Add(hn::Add(a, hn::Set(Words{}, block[order[2 * i]])), b);
    d = turn<First>(hn::Xor(d, a));
    c = hn::Add(c, d);
    b = turn<Second>(hn::Xor(b, c));
  }
}

// One lane for each counter from `counter` on.
HWY_INLINE State compress(const Chain& chain, const Block& block, u32 counter, u32 size, u32 flags) {
  const Words d;
  State state;
#pragma GCC unroll 12
  for (size_t i = 0; i < 12; ++i) state.v[i] = hn::Set(d, i < 8 ? chain[i] : initial[i - 8]);
  state.v[12] = hn::Iota(d, counter);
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

HWY_INLINE void accumulate(u32* sum, Vector term, bool negated) {
  const hn::Repartition<u16, Words> halves;
  const auto before = hn::BitCast(halves, hn::Load(Words{}, sum));
  const auto change = hn::BitCast(halves, term);
  hn::Store(hn::BitCast(Words{}, negated ? hn::Sub(before, change) : hn::Add(before, change)), Words{}, sum);
}

void add_chunk(WideSum& sum, ByteView input, bool negated) {
  Chain chain = initial;
  u32 flags = chunk_start;
  Block block{};
  for (; input.size() > sizeof block; input = input.subspan(sizeof block), flags = 0) {
    std::memcpy(block.data(), input.data(), sizeof block);
    const State state = compress(chain, block, 0, sizeof block, flags);
    for (size_t i = 0; i < chain.size(); ++i) chain[i] = hn::GetLane(state.v[i]);
  }
  block = {};
  std::ranges::copy(input, reinterpret_cast<u8*>(block.data()));
#pragma GCC unroll 1
  for (u32 first = 0; first < WideSum::blocks; first += static_cast<u32>(hn::Lanes(Words{}))) {
    const State state =
        compress(chain, block, first, static_cast<u32>(input.size()), flags | chunk_end | root);
#pragma GCC unroll 16
    for (size_t word = 0; word < WideSum::words; ++word)
      accumulate(&sum.at[word][first], state.v[word], negated);
  }
}

void add_any(WideSum& sum, ByteView input, bool negated) {
  constexpr size_t chunk_size = 1024;
  if (input.size() <= chunk_size) return add_chunk(sum, input, negated);
  std::array<Block, WideSum::blocks> output;
  expand({input}, {reinterpret_cast<u8*>(output.data()), sizeof output});
  WideSum term;
  for (size_t word = 0; word < WideSum::words; ++word) {
    for (size_t block = 0; block < WideSum::blocks; ++block) term.at[word][block] = output[block][word];
    for (size_t first = 0; first < WideSum::blocks; first += hn::Lanes(Words{}))
      accumulate(&sum.at[word][first], hn::Load(Words{}, &term.at[word][first]), negated);
  }
}

}  // namespace
}  // namespace sunbook::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sunbook {

HWY_EXPORT(add_any);

void WideSum::add(ByteView input, bool negated) { HWY_DYNAMIC_DISPATCH(add_any)(*this, input, negated); }

std::array<u16, 2 * WideSum::words * WideSum::blocks> WideSum::numbers() const {
  std::array<u32, words * blocks> ordered{};
  for (size_t i = 0; i < ordered.size(); ++i) ordered[i] = at[i % words][i / words];
  return std::bit_cast<std::array<u16, 2 * words * blocks>>(ordered);
}

}  // namespace sunbook
#endif
