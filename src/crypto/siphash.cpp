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
// Two independent states hide much of the latency of a round. More would slow small batches.
constexpr size_t state_count = 2;
constexpr size_t width = state_count * lanes;
constexpr size_t stripe = 24;  // words of each message staged at a time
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

HWY_INLINE void absorb(State& s, Vector word) {
  s.v3 = hn::Xor(s.v3, word);
  round(s);
  round(s);
  s.v0 = hn::Xor(s.v0, word);
}

// Lanes whose message has no word number `at` keep their state.
HWY_INLINE void absorb_some(State& s, Vector word, Vector counts, size_t at) {
  State next = s;
  absorb(next, word);
  const auto active = hn::Lt(hn::Set(Words{}, at), counts);
  s = {.v0 = hn::IfThenElse(active, next.v0, s.v0),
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

// The bytes that are left after a message's whole words, and its length.
HWY_INLINE u64 last_word(ByteView message) {
  u64 word = u64{message.size()} << 56;
  for (size_t i = 0; i < message.size() % 8; ++i) word |= u64{message[message.size() / 8 * 8 + i]} << (8 * i);
  return word;
}

// Word number w of each message goes to row w, so that one load gives a vector of them.
void tag_group(const TagJob* jobs, std::span<const u8> chosen, std::array<Row, stripe>& rows, Tag* tags) {
  HWY_ALIGN Row key_low{};
  HWY_ALIGN Row key_high{};
  HWY_ALIGN Row counts{};
  HWY_ALIGN Row last{};
  size_t longest = 0;
  for (size_t i = 0; i < chosen.size(); ++i) {
    const auto& [key, message] = jobs[chosen[i]];
    key_low[i] = load<u64>(key->data());
    key_high[i] = load<u64>(key->data() + 8);
    counts[i] = message.size() / 8;
    last[i] = last_word(message);
    longest = std::max(longest, counts[i]);
  }
  const Words d;
  std::array<State, state_count> states;
#pragma GCC unroll 2
  for (size_t s = 0; s < state_count; ++s) states[s] = start(&key_low[s * lanes], &key_high[s * lanes]);
  for (size_t first = 0; first < longest; first += stripe) {
    for (size_t i = 0; i < chosen.size(); ++i) {
      const u8* bytes = jobs[chosen[i]].message.data();
      const size_t end = std::min(counts[i], first + stripe);
#pragma GCC unroll 2
      for (size_t at = first; at < end; ++at) rows[at - first][i] = load<u64>(bytes + at * 8);
    }
    for (size_t at = first; at < std::min(longest, first + stripe); ++at) {
#pragma GCC unroll 2
      for (size_t s = 0; s < state_count; ++s) {
        absorb_some(states[s], hn::Load(d, &rows[at - first][s * lanes]), hn::Load(d, &counts[s * lanes]),
                    at);
      }
    }
  }
#pragma GCC unroll 2
  for (size_t s = 0; s < state_count; ++s) {
    absorb(states[s], hn::Load(d, &last[s * lanes]));
    finish(states[s], &last[s * lanes]);
  }
  for (size_t i = 0; i < chosen.size(); ++i) tags[chosen[i]] = last[i];
}

// A group takes as long as its longest message, so short ones, such as lone fills, are grouped apart.
void tag_all(std::span<const TagJob> jobs, std::span<Tag> tags) {
  constexpr size_t batch = 128;
  constexpr size_t short_message = 96;
  HWY_ALIGN std::array<Row, stripe> rows{};
  for (size_t first = 0; first < jobs.size(); first += batch) {
    const size_t count = std::min(batch, jobs.size() - first);
    std::array<u8, batch> order{};
    for (size_t i = 0, longer = 0; i < count; ++i) {
      order[longer] = order[count - 1 - (i - longer)] = static_cast<u8>(i);
      longer += static_cast<size_t>(jobs[first + i].message.size() > short_message);
    }
    for (size_t at = 0; at < count; at += width) {
      tag_group(&jobs[first], std::span(order).subspan(at, std::min(width, count - at)), rows, &tags[first]);
    }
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
  constexpr size_t worth_a_vector = 4;
  if (jobs.size() >= worth_a_vector) {
    HWY_DYNAMIC_DISPATCH(tag_all)(jobs, tags);
    return;
  }
  for (size_t i = 0; i < jobs.size(); ++i) tags[i] = siphash(*jobs[i].key, jobs[i].message);
}

}  // namespace sunbook
#endif
