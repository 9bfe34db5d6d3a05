#include "crypto/wide_hash.hpp"

#include <bit>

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
using States = std::array<State, WideSum::blocks / lanes>;

HWY_INLINE void accumulate(u32* sum, Vector term, bool negated) {
  const hn::Repartition<u16, Words> halves;
  const auto before = hn::BitCast(halves, hn::Load(Words{}, sum));
  const auto change = hn::BitCast(halves, term);
  hn::Store(hn::BitCast(Words{}, negated ? hn::Sub(before, change) : hn::Add(before, change)), Words{}, sum);
}

HWY_INLINE Block padded(ByteView bytes) {
  Block block{};
  std::ranges::copy(bytes, reinterpret_cast<u8*>(block.data()));
  return block;
}

// The same words in every lane.
HWY_INLINE State spread(const Block& block, const Order& order) {
  State words;
#pragma GCC unroll 16
  for (size_t i = 0; i < block.size(); ++i) words.v[i] = hn::Set(Words{}, block[order[i]]);
  return words;
}

// A lone state would keep the processor waiting on its own results. So the states of all output blocks stay
// in memory, and their mixes pass through the registers four at a time, each two steps behind the last.
constexpr size_t mixes = 8 * std::tuple_size_v<States>;
static_assert(mixes >= 16, "a diagonal would start before its columns are stored");

template <size_t Tick, size_t Step>
HWY_INLINE void advance(States& states, State& registers, const State& words) {
  if constexpr (Step <= Tick && (Tick - Step) / 2 < mixes) {
    constexpr size_t number = (Tick - Step) / 2;  // every state's columns come before any diagonals
    constexpr size_t mix = number / (mixes / 2) * 4 + number % 4;
    constexpr size_t changed = (8 - Step) % 4;  // the row
    Vector* stored = states[number / 4 % (mixes / 8)].v;
    Vector* held = &registers.v[number % 4 * 4];
    if constexpr (Step == 0) held[1] = stored[place(mix, 1)];
    if constexpr (Step < 3) held[changed] = stored[place(mix, changed)];
    mix_step<Step>(held[0], held[1], held[2], held[3], words.v[2 * mix + Step / 4]);
    if constexpr (Step > 3) stored[place(mix, changed)] = held[changed];
    // Without this, the compiler would try to keep what is stored in registers too.
    if constexpr (Step == 7) asm volatile("" : : "r"(&states) : "memory");
  }
}

template <size_t Tick>
HWY_INLINE void advance_all(States& states, State& registers, const State& words) {
  advance<Tick, 6 + Tick % 2>(states, registers, words);
  advance<Tick, 4 + Tick % 2>(states, registers, words);
  advance<Tick, 2 + Tick % 2>(states, registers, words);
  advance<Tick, Tick % 2>(states, registers, words);
}

template <size_t... Tick>
HWY_NOINLINE void round_of_all(States& states, const State& words, std::index_sequence<Tick...>) {
  State registers;
  (advance_all<Tick>(states, registers, words), ...);
}

void add_chunk(WideSum& sum, ByteView input, bool negated) {
  Chain chain = initial;
  u32 flags = chunk_start;
  for (; input.size() > sizeof(Block); input = input.subspan(sizeof(Block)), flags = 0) {
    const State block = spread(padded(input.first(sizeof(Block))), schedule.front());
    const State state = compress(chain, block, sizeof(Block), flags);
    for (size_t i = 0; i < chain.size(); ++i) chain[i] = hn::GetLane(state.v[i]);
  }
  const Block last = padded(input);
  States states;
  const auto size = static_cast<u32>(input.size());
  for (size_t i = 0; i < states.size(); ++i)
    states[i] = start(chain, hn::Iota(Words{}, i * lanes), size, flags | chunk_end | root);
  for (const Order& order : schedule)
    round_of_all(states, spread(last, order), std::make_index_sequence<2 * mixes + 6>{});
  for (size_t i = 0; i < states.size(); ++i) {
#pragma GCC unroll 16
    for (size_t word = 0; word < WideSum::words; ++word)
      accumulate(&sum.at[word][i * lanes], output(states[i], chain, word), negated);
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
