#include "sequencer/fair_share.hpp"

#include <gtest/gtest.h>

namespace sunbook::test {
namespace {

// How many of its messages each session gets in, in the last of some periods.
std::vector<u64> admitted(const std::vector<u64>& offered, Duration waited, Duration lag) {
  const Timing timing;
  FairShare share(timing);
  std::vector<SessionLink> links(offered.size());
  std::vector<u64> taken;
  for (u64 period = 1; period <= 20; ++period) {
    share.begin(Time{} + timing.deadline * period, lag);
    taken.assign(offered.size(), 0);
    for (size_t i = 0; i < offered.size(); ++i) {
      for (; taken[i] < offered[i] && share.allows(links[i], waited); taken[i] += 10)
        share.charge(links[i], 10);
    }
  }
  return taken;
}

TEST(FairShare, TakesAllWhileNothingWaits) {
  const std::vector<u64> offered{100'000, 50, 50};
  EXPECT_EQ(admitted(offered, millis(1), millis(10)), offered);
}

TEST(FairShare, TurnsTheFlooderAwayAndNotTheOthers) {
  for (const auto& [waited, lag] :
       {std::pair{millis(25), millis(0)}, {millis(99), millis(0)}, {millis(0), millis(300)}}) {
    const std::vector<u64> taken = admitted({100'000, 50, 50}, waited, lag);
    EXPECT_GT(taken[0], 50U);
    EXPECT_LT(taken[0], 100U);
    EXPECT_EQ(taken[1] + taken[2], 100U);
  }
}

TEST(FairShare, EqualsGetEqualShares) {
  const std::vector<u64> taken = admitted({5000, 5000, 5000}, millis(20), {});
  EXPECT_GT(taken[0], 100U);
  EXPECT_EQ(taken, std::vector(3, taken[0]));
}

}  // namespace
}  // namespace sunbook::test
