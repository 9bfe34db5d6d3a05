#include <gtest/gtest.h>

#include "core/random.hpp"
#include "support/copies.hpp"

namespace sunbook::test {
namespace {

class ThinFrames : public testing::Test, protected DataTier {
 protected:
  // The frames that are whole, joined.
  Bytes restore(const std::vector<Bytes>& thin) {
    Bytes all;
    Bytes one;
    for (const Bytes& frame : thin) {
      EXPECT_LE(peer_header_size + 1 + frame.size() + sizeof(Tag), max_datagram);
      if (store.restore(decode<ThinFrame>(frame).value(), one, lacking) == CopyStore::Outcome::whole)
        all.append_range(one);
    }
    return all;
  }

  CopyStore store{1, 512};
  std::vector<SessionId> lacking;
};

TEST_F(ThinFrames, GiveBackTheLoggedBytes) {
  Random random(1);
  for (u64 round = 0; round < 50; ++round) {
    for (u64 number = round * 100; number < round * 100 + 100; ++number) {
      if (random.percent(10))
        entries.append_range(entry_of(Bytes(random.below(max_entry_payload + 1), 7), EntryKind::control));
      const bool is_copied = random.percent(80);
      const Bytes copy =
          log({random.between(1, 9)}, number, random.between(1, max_messages), is_copied ? copied : u8{});
      ASSERT_TRUE(!is_copied || store.add({copy}));
    }
    const Bytes logged = entries;
    ASSERT_EQ(restore(frames()), logged);
  }
  EXPECT_GT(referrer.referred(), 3500U);
}

TEST_F(ThinFrames, TakeUnderAFifthOfTheBytesOfFullPackets) {
  for (u64 number = 1; number <= 380; ++number) log({1}, number, max_messages);
  const size_t full = entries.size();
  size_t thin = 0;
  for (const Bytes& frame : frames()) thin += frame.size();
  EXPECT_LT(thin * 5, full);
}

TEST_F(ThinFrames, BlameOnlyTheSessionsWhoseCopiesAreMissingOrDiffer) {
  store.add({log({1}, 1, 2)});
  log({2}, 1, 2);
  Bytes changed = log({3}, 1, 2);
  changed[entry_header_size + sizeof(RequestHeader) + 9] ^= 1U;
  store.add({changed});
  log({4}, 1, 1);
  store.add({DataTier().log({4}, 1, max_messages)});
  store.add({log({5}, 1, 2)});
  EXPECT_EQ(restore(frames()), Bytes{});
  EXPECT_EQ(lacking, (std::vector<SessionId>{{2}, {3}, {4}}));
}

TEST_F(ThinFrames, TheOldestCopiesMakeRoom) {
  const Bytes first = log({1}, 1, 1);
  const std::vector<Bytes> thin = frames();
  store.add({first});
  for (u64 number = 1; number < 512; ++number) store.add({log({2}, number, 1)});
  EXPECT_NE(restore(thin), Bytes{});
  store.add({log({2}, 512, 1)});
  EXPECT_EQ(restore(thin), Bytes{});
}

TEST_F(ThinFrames, ASessionThatKeepsFailingGoesInFullForLonger) {
  const auto is_referred = [&] {
    const u64 before = referrer.referred();
    log({1}, 1, 1);
    frames();
    return referrer.referred() != before;
  };
  for (const u64 pause : {250U, 500U, 1000U, 2000U}) {
    ASSERT_TRUE(is_referred());
    EXPECT_TRUE(referrer.fall_back({1}, now));
    EXPECT_FALSE(referrer.fall_back({1}, now));
    now = now + millis(pause - 1);
    EXPECT_FALSE(is_referred());
    now = now + millis(1);
  }
  now = now + seconds(10);
  EXPECT_TRUE(referrer.fall_back({1}, now));
  now = now + millis(250);
  EXPECT_TRUE(is_referred());
}

}  // namespace
}  // namespace sunbook::test
