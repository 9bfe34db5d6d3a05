// Which keys speak for a home, for someone who has only the genesis.
#include <gtest/gtest.h>

#include "homes.hpp"

namespace sunbook::test {
namespace {

class Lineages : public testing::Test {
 protected:
  Lineages() {
    for (u8 node = 18; node < 22; ++node) venue.learn({node}, newcomer(node, node < 21 ? london : new_york));
  }

  [[nodiscard]] Charter charter(u32 epoch, HomeId home, const Bytes& members) const {
    return charter_of(venue, {epoch}, {.home = home, .members = set_of(members)});
  }
  [[nodiscard]] Passage passage(HomeId from, const Bytes& signers, const Charter& next) const {
    return {.handoff = attested(venue, signers,
                                HandoffRecord{.epoch = {next.epoch.value - 1}, .home = from, .next = next})};
  }
  [[nodiscard]] Passage renew_london() const {
    return passage(tokyo, {1, 2, 3}, charter(4, london, {6, 18, 19, 20}));
  }
  [[nodiscard]] bool speak_for(HomeId home, const Bytes& nodes) const {
    return lineage.certifies(home, Report{}, signatures_of(venue, nodes, Report{}));
  }
  std::string_view prove(const Passage& one) { return verdict(lineage.prove(one)); }

  static constexpr std::string_view unsigned_handoff = "a handoff is not signed by a quorum";

  Venue venue{three_homes(), cheap_signatures()};
  Venue outsider{three_homes(), cheap_signatures()};  // it knows of no enrolled node
  Lineage lineage{outsider};
};

TEST_F(Lineages, BeginWithTheGenesisAndKeepOnlyWhatBringsNewKeys) {
  EXPECT_TRUE(speak_for(london, {7, 8, 10}));
  EXPECT_FALSE(speak_for(london, {1, 2, 3}) || speak_for(london, {6, 7, 8}) || speak_for({3}, {1, 2, 3}));
  EXPECT_EQ(prove(passage(tokyo, {1, 2, 3}, charter(1, london, {6, 7, 8, 9, 10, 11}))), "valid");
  EXPECT_TRUE(lineage.passages().empty());
}

TEST_F(Lineages, RetiredKeysProveNothing) {
  const Lineage earlier = lineage;
  ASSERT_EQ(prove(renew_london()), "valid");
  EXPECT_TRUE(speak_for(london, {18, 19, 20}));
  EXPECT_FALSE(speak_for(london, {7, 8, 9}));
  const Charter next = charter(5, new_york, {12, 21});
  EXPECT_EQ(prove(passage(london, {7, 8, 9}, next)), unsigned_handoff);
  EXPECT_EQ(prove(passage(london, {18, 19, 20}, next)), "valid");
  EXPECT_TRUE(lineage.extends(earlier) && lineage.extends(lineage));
  EXPECT_FALSE(earlier.extends(lineage));

  Lineage fork(outsider);
  ASSERT_TRUE(fork.prove(passage(tokyo, {1, 2, 3}, charter(4, london, {6, 7}))));
  EXPECT_FALSE(lineage.extends(fork));
}

TEST_F(Lineages, AChangeOfStakeAloneChangesWhoSpeaks) {
  Charter staked = charter(1, london, {6, 7, 8, 9, 10, 11});
  staked.stakes = {60, 10, 10, 10};
  ASSERT_EQ(prove(passage(tokyo, {1, 2, 3}, staked)), "valid");
  EXPECT_EQ(lineage.passages().size(), 1U);
  EXPECT_TRUE(speak_for(london, {7, 10}));
  EXPECT_FALSE(speak_for(london, {7}) || speak_for(london, {8, 9, 10}));
  const Charter next = charter(2, new_york, {12, 21});
  EXPECT_EQ(prove(passage(london, {8, 9, 10}, next)), unsigned_handoff);
  EXPECT_EQ(prove(passage(london, {7, 8}, next)), "valid");
}

TEST_F(Lineages, AForgedHandoffChangesNothing) {
  const Charter next = renew_london().destination();
  for (const Bytes& signers : {Bytes{}, {1, 2}, {1, 2, 2}, {0, 1, 2}, {7, 8, 9}, {18, 19, 20}})
    EXPECT_EQ(prove(passage(tokyo, signers, next)), unsigned_handoff) << to_hex(signers);
  EXPECT_EQ(prove(passage({3}, {1, 2, 3}, next)), unsigned_handoff);
  Passage altered = renew_london();
  altered.handoff.record.next.members[1].signing_key = keys_of({30}).signing.public_key;
  EXPECT_EQ(prove(altered), unsigned_handoff);
  EXPECT_EQ(prove(passage(tokyo, {1, 2, 3}, charter(1, {3}, {6, 7}))), "a handoff names no home");
  EXPECT_TRUE(lineage.passages().empty() && speak_for(london, {7, 8, 9}));
}

TEST_F(Lineages, AnOldHandoffDoesNotBringOldKeysBack) {
  ASSERT_EQ(prove(renew_london()), "valid");
  for (const u32 epoch : {1U, 4U})
    EXPECT_EQ(prove(passage(tokyo, {1, 2, 3}, charter(epoch, london, {6, 7, 8, 9, 10, 11}))),
              "the handoffs are out of order");
}

TEST_F(Lineages, AReassignmentIsSignedByTheCrewThatGivesUp) {
  const auto reassigned = [&](u32 abandoned, const Bytes& signers) {
    Passage detour = renew_london();
    detour.reassignments = {attested(
        venue, signers, Reassignment{.abandoned = {abandoned}, .next = charter(5, new_york, {12, 21})})};
    return prove(detour);
  };
  for (const Bytes& signers : {Bytes{1, 2, 3}, {7, 8, 9}, {18, 19}, {21}})
    EXPECT_EQ(reassigned(4, signers), "a reassignment is not signed by a quorum");
  EXPECT_EQ(reassigned(3, {18, 19, 20}), "a reassignment is not signed by a quorum");
  EXPECT_EQ(reassigned(4, {18, 19, 20}), "valid");
  EXPECT_TRUE(speak_for(new_york, {21}));
}

}  // namespace
}  // namespace sunbook::test
