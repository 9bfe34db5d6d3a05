// A short run of every fuzz target that is the same each time, and needs no libFuzzer.
// SUNBOOK_MUTATIONS makes it longer.
#include <gtest/gtest.h>

#include "core/random.hpp"
#include "targets.hpp"

namespace sunbook::test {
namespace {

// Mostly in place, since a change of length breaks all that follows it in a binary format.
void mutate(Bytes& bytes, Random& random) {
  if (bytes.empty()) return;
  const auto at = bytes.begin() + random.below(bytes.size());
  const auto end = at + std::min<std::ptrdiff_t>(1U << random.below(5), bytes.end() - at);
  switch (random.below(12)) {
    case 0: bytes.erase(at, bytes.end()); break;
    case 1: bytes.erase(at, end); break;
    case 2: {
      const Bytes copy(at, end);
      bytes.insert(bytes.begin() + random.below(bytes.size()), copy.begin(), copy.end());
      break;
    }
    case 3: std::fill(at, end, 0); break;
    case 4: std::fill(at, end, 0xff); break;
    case 5: *at = static_cast<u8>(random.next()); break;
    case 6: *at = bytes[random.below(bytes.size())]; break;
    case 7: ++*at; break;
    case 8: --*at; break;
    default: *at ^= static_cast<u8>(1U << random.below(8));
  }
}

class Fuzz : public ::testing::TestWithParam<const FuzzTarget*> {};

TEST_P(Fuzz, MutatedSeedsBreakNoRule) {
  const FuzzTarget& target = *GetParam();
  const std::vector<Bytes> seeds = target.seeds();
  for (const Bytes& seed : seeds) ASSERT_TRUE(target.run(seed)) << to_hex(seed);
  EXPECT_FALSE(target.run({}));

  const char* asked = std::getenv("SUNBOOK_MUTATIONS");
  const int rounds = asked != nullptr ? std::stoi(asked) : 500;
  Random random(static_cast<u64>(rounds));
  int effective = 0;
  for (int round = 0; round < rounds; ++round) {
    Bytes input = seeds[random.below(seeds.size())];
    for (u32 count = random.between(1, 4); count > 0; --count) mutate(input, random);
    input.shrink_to_fit();
    effective += target.run(input) ? 1 : 0;
  }
  EXPECT_GT(effective, 10) << "hardly any mutation gets past the first check";
}

INSTANTIATE_TEST_SUITE_P(Every, Fuzz, ::testing::ValuesIn(fuzz_targets().begin(), fuzz_targets().end()),
                         [](const auto& chosen) { return std::string(chosen.param->name); });

}  // namespace
}  // namespace sunbook::test
