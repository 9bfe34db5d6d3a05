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

#include "crypto/blake3_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE {
namespace {

using namespace blake3;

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
    const State state = compress(chain, block, hn::Zero(Words{}), sizeof block, flags);
    for (size_t i = 0; i < chain.size(); ++i) chain[i] = hn::GetLane(state.v[i]);
  }
  block = {};
  std::ranges::copy(input, reinterpret_cast<u8*>(block.data()));
#pragma GCC unroll 1
  for (u32 first = 0; first < WideSum::blocks; first += static_cast<u32>(hn::Lanes(Words{}))) {
    const State state = compress(chain, block, hn::Iota(Words{}, first), static_cast<u32>(input.size()),
                                 flags | chunk_end | root);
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
