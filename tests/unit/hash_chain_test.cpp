#include "crypto/hash_chain.hpp"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include "core/codec.hpp"
#include "core/random.hpp"
#include "crypto/batch_hash.hpp"

namespace sunbook::test {
namespace {

static_assert(std::is_trivially_copyable_v<HashChain>);
static_assert(HashChain::pebble_count == 16);

// Every value, by index.
std::vector<Hash> whole_chain(u32 length, size_t seed = 0) {
  std::vector<Hash> values(length + 1, hash({encode(seed)}));
  for (u32 index = length; index > 0; --index) values[index - 1] = hash({values[index]});
  return values;
}

HashChain positioned(const std::vector<Hash>& values, u32 index) {
  return HashChain::walk({&values.back(), 1}, static_cast<u32>(values.size() - 1), index).front();
}

// The hashes that the dearest step took.
u64 step_through(HashChain chain, const std::vector<Hash>& values, u32 last) {
  u64 worst = 0;
  for (u32 index = chain.position() + 1; index <= last && !::testing::Test::HasFailure(); ++index) {
    const u64 before = chain.hashes();
    EXPECT_EQ(chain.at(index), values[index]) << index;
    worst = std::max(worst, chain.hashes() - before);
  }
  return worst;
}

TEST(HashChain, EveryMoveOnEveryShortChainIsRightAndCheap) {
  for (u32 length = 1; length <= 35; ++length) {
    const auto values = whole_chain(length);
    for (u32 from = 0; from <= length; ++from) {
      const HashChain start = positioned(values, from);
      ASSERT_EQ(start.anchor(), values[0]);
      for (u32 to = 0; to <= length; ++to) {
        HashChain chain = start;
        ASSERT_EQ(chain.at(to), values[to]) << length << ' ' << from << ' ' << to;
        ASSERT_EQ(chain.position(), std::max(from, to));
        ASSERT_LE(chain.hashes(), to <= from ? from - to : length - to);
        ASSERT_LE(step_through(chain, values, length), std::bit_width(length));
      }
    }
  }
}

TEST(HashChain, NoStepOfTheLongestChainTakesMoreThanFifteenHashes) {
  const auto values = whole_chain(HashChain::max_length);
  const u64 worst = step_through(positioned(values, 0), values, HashChain::max_length);
  EXPECT_GT(worst, 0U);
  EXPECT_LE(worst, 15U);
}

TEST(HashChain, StepsAreAsCheapAfterALateStartOrAJump) {
  constexpr u32 length = HashChain::max_length;
  const auto values = whole_chain(length);
  Random random(1);
  for (int trial = 0; trial < 12; ++trial) {
    HashChain chain = positioned(values, random.below(length));
    EXPECT_LE(step_through(chain, values, std::min(length, chain.position() + 300)), 15U);
    const u32 to = random.between(chain.position(), length);
    EXPECT_EQ(chain.at(to), values[to]);
    EXPECT_LE(chain.hashes(), length - to);
    EXPECT_LE(step_through(chain, values, std::min(length, to + 300)), 15U);
    EXPECT_EQ(hash_back(values[to], to), chain.anchor());
  }
}

TEST(HashChain, ChainsWalkedSideBySideKeepApart) {
  std::vector<Hash> heads;
  EXPECT_TRUE(HashChain::walk(heads, 50, 7).empty());
  for (size_t seed = 0; seed < 37; ++seed) heads.push_back(whole_chain(50, seed).back());
  const auto chains = HashChain::walk(heads, 50, 7);
  ASSERT_EQ(chains.size(), heads.size());
  for (size_t seed = 0; seed < heads.size(); ++seed) {
    const auto values = whole_chain(50, seed);
    EXPECT_EQ(chains[seed].anchor(), values[0]);
    step_through(chains[seed], values, 50);
  }
}

void expect_the_librarys_hashes(u32 count) {
  const Hash key = hash({encode(count)});
  std::vector<HashPair> pairs(count);
  std::vector<Hash> values(count);
  std::vector<PairJob> jobs;
  for (u32 i = 0; i < count; ++i) {
    pairs[i].halves = {hash({key, encode(i)}), hash({encode(i), key})};
    jobs.push_back({.input = &pairs[i], .output = &values[i]});
  }
  hash_pairs(key, jobs);
  std::vector<Hash> later = values;
  hash_each(later, count % 4);
  for (u32 i = 0; i < count; ++i) {
    ASSERT_EQ(values[i], keyed_hash(key, {pairs[i].halves[0], pairs[i].halves[1]})) << i << " of " << count;
    ASSERT_EQ(later[i], hash_back(values[i], count % 4)) << i << " of " << count;
  }
}

TEST(BatchHash, EqualsTheLibraryAtEveryBatchSizeOnEveryInstructionSet) {
  for (std::int64_t sets = hwy::SupportedTargets(); sets != 0; sets &= sets - 1) {
    SCOPED_TRACE(hwy::TargetName(sets & -sets));
    hwy::SetSupportedTargetsForTest(sets);
    for (u32 count = 0; count <= 50; ++count) expect_the_librarys_hashes(count);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace
}  // namespace sunbook::test
