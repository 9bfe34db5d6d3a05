// What makes a log of several groups valid, and what keeps the groups apart.
#include <gtest/gtest.h>

#include "chain.hpp"
#include "replica/replica.hpp"

namespace sunbook::test {
namespace {

constexpr GroupId second_group{1};

// Node 1 is the voter, and nodes 0 and 2 are the groups' sequencers.
Venue two_groups() {
  Genesis genesis = venue_with_voters(1).genesis();
  genesis.group_count = 2;
  genesis.nodes.push_back(keys_of({2}).identity(*Name::from("node2"), Role::sequencer, {}, second_group));
  return Venue(genesis, cheap_signatures());
}

class Groups : public testing::Test {
 protected:
  Groups() {
    for (const EngineKind kind : {EngineKind::fast, EngineKind::reference})
      replicas.emplace_back(venue, ReplicaOptions{.kind = kind});
    take(
        next({}, {.failovers = {{.tenure = {1}}, {.group = second_group, .tenure = {1}, .sequencer = {2}}}}));
  }

  [[nodiscard]] const Tip& tip() const { return replicas.front().tip(); }

  [[nodiscard]] BlockPtr block(GroupId group, const Control& control = Gate{}) const {
    Bytes entries;
    add_entry(entries,
              {.stamp = tip().time() + millis(1), .kind = EntryKind::control, .payload = encode(control)});
    return std::make_shared<const Block>(cut_block(tip().of(group), entries).value());
  }

  // With one block at most of each group.
  [[nodiscard]] Commit next(Chain blocks, ConsensusBlock content = {}) const {
    content.height = tip().height + 1;
    content.round = tip().round + 1;
    content.parent = tip().decision;
    for (const Failover& failover : content.failovers) {
      const Report report{.group = failover.group, .tenure = failover.tenure - 1, .attempt = content.round};
      content.reports.push_back(
          {.voter = {1}, .report = report, .signature = venue.sign(keys_of({1}).signing, report)});
    }
    for (const BlockPtr& one : blocks) {
      const SigningKey key = keys_of(tip().of(group_of(one)).term.sequencer).signing;
      content.ranges.push_back({.first = one->header.height,
                                .last = {.header = one->header, .signature = venue.sign(key, one->header)}});
    }
    return {.decision = decided_by(venue, {1}, content), .blocks = std::move(blocks)};
  }

  void take(const Commit& commit) {
    ASSERT_EQ(verdict(audit_commit(venue, tip(), commit)), "valid");
    for (Replica& replica : replicas) replica.apply(commit);
    EXPECT_EQ(encode(replicas.front().checkpoint()), encode(replicas.back().checkpoint()));
  }

  void expect_certified(std::string_view expected, Commit commit,
                        const std::function<void(ConsensusBlock&)>& change) const {
    change(commit.decision.block);
    commit.decision = decided_by(venue, {1}, commit.decision.block);
    const std::string_view found = verdict(audit_commit(venue, tip(), commit));
    EXPECT_TRUE(found.contains(expected)) << "expected " << expected << ", found " << found;
  }

  [[nodiscard]] Transaction new_asset(GroupId group) const {
    return make_transaction(venue, key_of(admin), admin, 1, CreateAsset{*Symbol::from("A")}, 0, group);
  }

  Venue venue = two_groups();
  std::deque<Replica> replicas;
};

TEST_F(Groups, GoOnTogetherOrAlone) {
  take(next({block(first_group), block(second_group)}));
  take(next({block(second_group)}));
  take(next({block(first_group)}, {.failovers = {{.group = second_group, .tenure = {2}, .sequencer = {2}}}}));
  take(next({block(second_group)}));
  EXPECT_EQ(tip().of(first_group).block, BlockHeight{2});
  EXPECT_EQ(tip().of(first_group).term.tenure, Tenure{1});
  EXPECT_EQ(tip().of(second_group).block, BlockHeight{3});
  EXPECT_EQ(tip().of(second_group).term.tenure, Tenure{2});
  EXPECT_EQ(tip().time(), tip().of(second_group).time);
}

TEST_F(Groups, NoneSpeaksForAnother) {
  using Decided = ConsensusBlock;
  const Commit both = next({block(first_group), block(second_group)});
  expect_certified("bad signature", both, [&](Decided& decided) {
    SignedHeader& last = decided.ranges[1].last;
    last.signature = venue.sign(keys_of({0}).signing, last.header);
  });
  expect_certified("out of order", both, [](Decided& decided) { std::ranges::reverse(decided.ranges); });
  expect_certified("of no group", both, [](Decided& decided) { decided.ranges[1].last.header.group = {2}; });
  expect_certified("not those", both, [](Decided& decided) { decided.ranges.pop_back(); });

  const Commit failover =
      next({block(first_group)}, {.failovers = {{.group = second_group, .tenure = {2}, .sequencer = {2}}}});
  expect_certified("wrong tenure or node", failover,
                   [](Decided& decided) { decided.failovers[0].sequencer = {0}; });
  expect_certified("quorum of reports", failover,
                   [](Decided& decided) { decided.reports[0].report.group = first_group; });
  expect_certified("bad signature", failover,
                   [](Decided& decided) { decided.ranges[0].last.signature = {}; });
}

TEST_F(Groups, AChangeToACommitsBytesOrOrderIsRefused) {
  Commit good = next({block(first_group), block(second_group)});
  Bytes bytes = encode(good);
  for (u8& byte : bytes) {
    byte ^= 1U;
    const auto commit = decode<Commit>(bytes);
    EXPECT_FALSE(commit && check_commit(venue, tip(), *commit)) << "byte " << &byte - bytes.data();
    byte ^= 1U;
  }
  std::ranges::reverse(good.blocks);
  EXPECT_FALSE(check_commit(venue, tip(), good));
}

TEST_F(Groups, ATransactionTakesEffectOnlyInTheGroupThatItNames) {
  take(next({block(first_group, new_asset(second_group)), block(second_group, new_asset(second_group))}));
  for (const Replica& replica : replicas) {
    EXPECT_EQ(replica.of(first_group).state().assets.size(), 0U);
    EXPECT_EQ(replica.of(second_group).state().assets.size(), 1U);
  }
}

TEST_F(Groups, TheRootSaysWhichGroupHoldsWhat) {
  const Commit one = next({block(first_group, new_asset(first_group))});
  const Commit other = next({block(second_group, new_asset(second_group))});
  replicas.front().apply(one);
  replicas.back().apply(other);
  EXPECT_NE(replicas.front().state_root(), replicas.back().state_root());
}

TEST_F(Groups, ASnapshotHoldsThemAll) {
  take(next({block(first_group), block(second_group, new_asset(second_group))}));
  const Checkpoint checkpoint = replicas.front().checkpoint();
  Bytes snapshot = encode(CertifiedCheckpoint{
      .checkpoint = checkpoint, .signatures = signatures_of(venue, {1}, id_of(venue, checkpoint))});
  snapshot.append_range(replicas.front().snapshot_body());
  Replica restored(venue, {});
  ASSERT_EQ(verdict(restored.restore(snapshot)), "valid");
  EXPECT_EQ(restored.of(second_group).state().assets.size(), 1U);
}

TEST(GroupsInAGenesis, EachNeedsItsOwnSequencerAndVotersHaveNone) {
  const Genesis good = two_groups().genesis();
  EXPECT_EQ(find_fault(good), std::nullopt);
  const auto fault = [&](const std::function<void(Genesis&)>& change) {
    Genesis genesis = good;
    change(genesis);
    return find_fault(genesis).value_or("");
  };
  EXPECT_TRUE(fault([](Genesis& genesis) { genesis.group_count = 3; }).ends_with("for group 2"));
  EXPECT_TRUE(fault([](Genesis& genesis) { genesis.group_count = 1; }).contains("a group that exists"));
  EXPECT_TRUE(fault([](Genesis& genesis) { genesis.group_count = 9; }).starts_with("groups must be"));
  EXPECT_NE(fault([](Genesis& genesis) { genesis.nodes[1].group = second_group; }), "");
}

}  // namespace
}  // namespace sunbook::test
