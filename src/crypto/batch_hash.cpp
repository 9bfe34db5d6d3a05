#include "crypto/batch_hash.hpp"

#include <bit>
#include <cstring>

// Highway compiles this file once for each instruction set. These would add nothing to AVX-512, AVX2 and
// SSE2.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crypto/batch_hash.cpp"
#include <hwy/foreach_target.h>
// The line above must come first.
#include <hwy/highway.h>

#include "crypto/blake3_lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE {
namespace {

using namespace blake3;

constexpr u32 only_block = chunk_start | chunk_end | root;

// Inputs and outputs lie a lane at a time, and vectors hold them a word at a time. They change over in tiles
// of four words by four lanes, because shuffles within 16 bytes are cheap on every processor.
template <size_t Size>
class Tiles {
 public:
  HWY_INLINE void put(size_t lane, const void* bytes) {
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word += 4)
      std::memcpy(quarter(word, lane), static_cast<const u8*>(bytes) + 4 * word, 16);
  }

  HWY_INLINE void get(size_t lane, void* bytes) {
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word += 4)
      std::memcpy(static_cast<u8*>(bytes) + 4 * word, quarter(word, lane), 16);
  }

  // Padded with zeros.
  [[nodiscard]] HWY_INLINE State load() const {
    State state;
#pragma GCC unroll 16
    for (size_t word = 0; word < 16; ++word)
      state.v[word] = word < words ? hn::Load(Words{}, rows_[word].data()) : hn::Zero(Words{});
    transpose(state);
    return state;
  }

  HWY_INLINE void store(State state) {
    transpose(state);
#pragma GCC unroll 16
    for (size_t word = 0; word < words; ++word) hn::Store(state.v[word], Words{}, rows_[word].data());
  }

 private:
  static constexpr size_t words = Size / 4;

  HWY_INLINE u32* quarter(size_t word, size_t lane) { return &rows_[word + lane % 4][lane / 4 * 4]; }

  static HWY_INLINE void transpose(State& state) {
    const Words d;
#pragma GCC unroll 4
    for (size_t word = 0; word < words; word += 4) {
      Vector* v = &state.v[word];
      const Vector even_low = hn::InterleaveLower(d, v[0], v[2]);
      const Vector even_high = hn::InterleaveUpper(d, v[0], v[2]);
      const Vector odd_low = hn::InterleaveLower(d, v[1], v[3]);
      const Vector odd_high = hn::InterleaveUpper(d, v[1], v[3]);
      v[0] = hn::InterleaveLower(d, even_low, odd_low);
      v[1] = hn::InterleaveUpper(d, even_low, odd_low);
      v[2] = hn::InterleaveLower(d, even_high, odd_high);
      v[3] = hn::InterleaveUpper(d, even_high, odd_high);
    }
  }

  HWY_ALIGN std::array<std::array<u32, lanes>, words> rows_{};
};

void hash_values(std::span<Hash> values, u32 times) {
  Tiles<sizeof(Hash)> tiles;
  for (size_t first = 0; first < values.size(); first += lanes) {
    const size_t count = std::min(lanes, values.size() - first);
    for (size_t lane = 0; lane < count; ++lane) tiles.put(lane, &values[first + lane]);
    State block = tiles.load();
    for (u32 time = 0; time < times; ++time) block = compress(initial, block, sizeof(Hash), only_block);
    tiles.store(block);
    for (size_t lane = 0; lane < count; ++lane) tiles.get(lane, &values[first + lane]);
  }
}

void hash_jobs(const Hash& key, std::span<const PairJob> jobs) {
  constexpr size_t ahead = 32;  // jobs, which take longer than a read from memory
  const auto chain = std::bit_cast<Chain>(key);
  Tiles<sizeof(HashPair)> inputs;
  Tiles<sizeof(Hash)> outputs;
  for (size_t first = 0, fetched = 0; first < jobs.size(); first += lanes) {
    for (; fetched < std::min(first + ahead, jobs.size()); ++fetched) {
      __builtin_prefetch(jobs[fetched].input);
      __builtin_prefetch(jobs[fetched].output);
    }
    const size_t count = std::min(lanes, jobs.size() - first);
    for (size_t lane = 0; lane < count; ++lane) inputs.put(lane, jobs[first + lane].input);
    outputs.store(compress(chain, inputs.load(), sizeof(HashPair), only_block | keyed));
    for (size_t lane = 0; lane < count; ++lane) outputs.get(lane, jobs[first + lane].output);
  }
}

}  // namespace
}  // namespace sunbook::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sunbook {

HWY_EXPORT(hash_values);
HWY_EXPORT(hash_jobs);

void hash_each(std::span<Hash> values, u32 times) { HWY_DYNAMIC_DISPATCH(hash_values)(values, times); }

void hash_pairs(const Hash& key, std::span<const PairJob> jobs) {
  HWY_DYNAMIC_DISPATCH(hash_jobs)(key, jobs);
}

}  // namespace sunbook
#endif
