#include "crypto/siphash.hpp"

#include <sodium/crypto_shorthash_siphash24.h>

#include "core/codec.hpp"

// Highway compiles this file once for each instruction set. These would add nothing to AVX-512, AVX2 and
// SSE2.
#undef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_SSE4 | HWY_AVX3_DL | HWY_AVX3_ZEN4 | HWY_AVX3_SPR | HWY_AVX10_2)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "crypto/siphash.cpp"
#include <hwy/foreach_target.h>
// The line above must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace sunbook::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Words = hn::ScalableTag<u64>;
using Vector = hn::Vec<Words>;

constexpr size_t lanes = hn::MaxLanes(Words{});
constexpr size_t width = 2 * lanes;  // two independent states hide the latency of a round
constexpr size_t stripe = 32;        // words of each message staged at a time
using Row = std::array<u64, width>;

struct State {
  Vector v0, v1, v2, v3;
};

HWY_INLINE State start(const u64* key_low, const u64* key_high) {
  const Words d;
  const Vector low = hn::Load(d, key_low);
  const Vector high = hn::Load(d, key_high);
  return {.v0 = hn::Xor(low, hn::Set(d, 0x736f6d6570736575)),
          .v1 = hn::Xor(high, hn::Set(d, 0x646f72616e646f6d)),
          .v2 = hn::Xor(low, hn::Set(d, 0x6c7967656e657261)),
          .v3 = hn::Xor(high, hn::Set(d, 0x7465646279746573))};
}

template <int Bits>
HWY_INLINE void mix(Vector& sum, Vector& turned) {
  sum = hn::Add(sum, turned);
  turned = hn::Xor(hn::RotateLeft<Bits>(turned), sum);
}

HWY_INLINE void round(State& s) {
  mix<13>(s.v0, s.v1);
  mix<16>(s.v2, s.v3);
  s.v0 = hn::RotateLeft<32>(s.v0);
  mix<17>(s.v2, s.v1);
  mix<21>(s.v0, s.v3);
  s.v2 = hn::RotateLeft<32>(s.v2);
}

// Lanes whose message has no word number `at` keep their state.
HWY_INLINE void absorb(State& s, const u64* words, const u64* counts, size_t at) {
  const Words d;
  const Vector word = hn::Load(d, words);
  State next = s;
  next.v3 = hn::Xor(next.v3, word);
  round(next);
  round(next);
  const auto active = hn::Lt(hn::Set(d, at), hn::Load(d, counts));
  s = {.v0 = hn::IfThenElse(active, hn::Xor(next.v0, word), s.v0),
       .v1 = hn::IfThenElse(active, next.v1, s.v1),
       .v2 = hn::IfThenElse(active, next.v2, s.v2),
       .v3 = hn::IfThenElse(active, next.v3, s.v3)};
}

HWY_INLINE void finish(State s, u64* tags) {
  const Words d;
  s.v2 = hn::Xor(s.v2, hn::Set(d, 0xff));
  round(s);
  round(s);
  round(s);
  round(s);
  hn::Store(hn::Xor(hn::Xor(s.v0, s.v1), hn::Xor(s.v2, s.v3)), d, tags);
}

// Copies the message's words, from number `first` on, into one column of the rows.
HWY_INLINE void stage(ByteView message, size_t first, Row* rows, size_t column) {
  const size_t whole = message.size() / 8;
  const size_t end = std::min(whole, first + stripe);
#pragma GCC unroll 4
  for (size_t word = first; word < end; ++word)
    rows[word - first][column] = load<u64>(message.data() + word * 8);
  if (whole < first || whole >= first + stripe) return;
  u64 last = u64{message.size()} << 56;
  for (size_t i = 0; i < message.size() % 8; ++i) last |= u64{message[whole * 8 + i]} << (8 * i);
  rows[whole - first][column] = last;
}

void tag_group(std::span<const TagJob> jobs, Tag* tags) {
  HWY_ALIGN Row key_low{};
  HWY_ALIGN Row key_high{};
  HWY_ALIGN Row counts{};
  size_t longest = 0;
  for (size_t i = 0; i < jobs.size(); ++i) {
    key_low[i] = load<u64>(jobs[i].key->data());
    key_high[i] = load<u64>(jobs[i].key->data() + 8);
    counts[i] = jobs[i].message.size() / 8 + 1;
    longest = std::max(longest, counts[i]);
  }
  State left = start(key_low.data(), key_high.data());
  State right = start(key_low.data() + lanes, key_high.data() + lanes);
  HWY_ALIGN std::array<Row, stripe> rows{};
  for (size_t first = 0; first < longest; first += stripe) {
    for (size_t i = 0; i < jobs.size(); ++i) stage(jobs[i].message, first, rows.data(), i);
    for (size_t at = first; at < std::min(longest, first + stripe); ++at) {
      absorb(left, rows[at - first].data(), counts.data(), at);
      absorb(right, rows[at - first].data() + lanes, counts.data() + lanes, at);
    }
  }
  HWY_ALIGN Row result;
  finish(left, result.data());
  finish(right, result.data() + lanes);
  std::copy_n(result.begin(), jobs.size(), tags);
}

void tag_all(std::span<const TagJob> jobs, std::span<Tag> tags) {
  for (size_t first = 0; first < jobs.size(); first += width) {
    tag_group(jobs.subspan(first, std::min(width, jobs.size() - first)), &tags[first]);
  }
}

}  // namespace
}  // namespace sunbook::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace sunbook {

HWY_EXPORT(tag_all);

Tag siphash(const TagKey& key, ByteView message) {
  std::array<u8, sizeof(Tag)> tag{};
  crypto_shorthash_siphash24(tag.data(), message.data(), message.size(), key.data());
  return load<Tag>(tag.data());
}

void siphash_many(std::span<const TagJob> jobs, std::span<Tag> tags) {
  constexpr size_t worth_a_vector = 3;
  if (jobs.size() >= worth_a_vector) {
    HWY_DYNAMIC_DISPATCH(tag_all)(jobs, tags);
    return;
  }
  for (size_t i = 0; i < jobs.size(); ++i) tags[i] = siphash(*jobs[i].key, jobs[i].message);
}

}  // namespace sunbook
#endif
