#include "audit/light_client.hpp"
#include <gtest/gtest.h>
#include "support/chain_rig.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

namespace {

// The first voters are nodes 5 to 9. Their successors have the keys of nodes 20 to 24.
class LightClientTest : public testing::Test {
 protected:
  LightClientTest() {
    rig.now = rig.now + seconds(1);
    rig.settle();
    truth = {.certified = {.commit = rig.fast.chain()->latest().value()},
             .leaf = rig.fast.chain()->prove(key).value()};
    truth.certified.signatures = signatures_of(venue, first_voters, truth.certified.commit);
  }

  [[nodiscard]] Passage handoff(u32 epoch, const Bytes& signers, u8 first_key) const {
    Charter next{.epoch = {epoch + 1}};
    for (u8 seat = 0; seat < chain::seats; ++seat) {
      const NodeId node{static_cast<u8>(first_key + seat)};
      next.members.push_back({.node = node,
                              .role = Role::voter,
                              .seat = {seat},
                              .signing_key = sim::keys_of(node).signing.public_key});
    }
    const HandoffRecord record{.epoch = {epoch}, .next = next};
    return {.handoff = {record, signatures_of(venue, signers, record)}};
  }

  [[nodiscard]] chain::CertifiedCommit later(u64 by, const std::vector<Passage>& passages,
                                             const Bytes& signers) const {
    Lineage lineage(venue);
    for (const Passage& passage : passages) lineage.add(passage);
    chain::StateCommit commit = truth.certified.commit;
    commit.second += by;
    commit.keys = lineage.digest();
    return {commit, signatures_of(venue, signers, commit), passages};
  }

  bool follows(chain::LightClient& one, const chain::CertifiedCommit& commit) {
    return one.follow(key, {commit, truth.leaf}, now).has_value();
  }

  std::string verdict_on(const std::function<void(chain::CertifiedLeaf&)>& alter) {
    chain::CertifiedLeaf proof = truth;
    alter(proof);
    return std::string(client.check(key, proof).error_or("valid"));
  }

  const Bytes first_voters{5, 6, 7, 9};
  const Bytes second_voters{20, 21, 22, 24};
  ChainRig rig;
  const Venue& venue = ChainRig::venue();
  const chain::LeafKey key{.kind = chain::LeafKind::balance, .id = ChainRig::customer(0).id, .asset = {1}};
  Time now = sim::start_time + seconds(1000);
  chain::CertifiedLeaf truth;
  chain::LightClient client{venue};
};

TEST_F(LightClientTest, RefusesAChangedBalanceAndABadCertificate) {
  EXPECT_EQ(verdict_on([](auto&) {}), "valid");
  EXPECT_EQ(verdict_on([](auto& proof) { ++proof.leaf.leaf->front(); }), "the leaf is not the state's");
  const std::string no_quorum = "it is not signed by a quorum of the chain's voters";
  EXPECT_EQ(verdict_on([](auto& proof) { proof.certified.signatures[2].signature[0] ^= 1U; }), no_quorum);
  EXPECT_EQ(verdict_on([](auto& proof) { proof.certified.signatures.pop_back(); }), no_quorum);
  EXPECT_EQ(verdict_on([](auto& proof) { proof.certified.signatures[1] = proof.certified.signatures[0]; }),
            no_quorum);
  EXPECT_EQ(verdict_on([&](auto& proof) {
              proof.certified.signatures = signatures_of(venue, {0, 5, 6, 7}, proof.certified.commit);
            }),
            no_quorum)
      << "a sequencer has no vote";
}

TEST_F(LightClientTest, FollowsAHandoffAndNeverGoesBackToRetiredKeys) {
  const std::vector passages{handoff(3, first_voters, 20)};
  EXPECT_FALSE(follows(client, later(1, {handoff(3, {5, 6, 7}, 20)}, second_voters)));
  EXPECT_FALSE(follows(client, later(1, {handoff(3, second_voters, 20)}, second_voters)));
  EXPECT_FALSE(follows(client, later(1, passages, first_voters)));
  ASSERT_TRUE(follows(client, later(1, passages, second_voters)));

  chain::LightClient next_run(venue);
  ASSERT_TRUE(next_run.restore(client.save()));
  EXPECT_FALSE(follows(next_run, later(2, {}, first_voters)));
  EXPECT_FALSE(follows(next_run, later(2, {handoff(9, first_voters, 30)}, {30, 31, 32, 33})));
  EXPECT_TRUE(follows(next_run, later(100, passages, second_voters)));
  EXPECT_FALSE(follows(next_run, later(2, passages, second_voters))) << "it would hide what was seen";
}

TEST_F(LightClientTest, AfterALongAbsenceTheContractSaysWhoseKeysCount) {
  constexpr u64 month = u64{30} * 86'400;
  const std::vector passages{handoff(3, first_voters, 20)};
  const chain::StateCommit commit = later(month, passages, second_voters).commit;
  const chain::Anchorage anchorage{
      .post = {.number = 700, .commit = venue.digest(commit)}, .commit = commit, .lineage = passages};
  const Hash id = id_of(*venue.genesis().chain, anchorage.post);
  EXPECT_FALSE(follows(client, later(month, {}, first_voters))) << "it is from the future";
  EXPECT_FALSE(client.anchor(id, anchorage, now)) << "and so is this";
  now = now + seconds(month);
  EXPECT_FALSE(client.is_stale(rig.now));
  EXPECT_FALSE(client.anchor({1}, anchorage, now));
  EXPECT_FALSE(client.anchor(id, {anchorage.post, later(month, {}, first_voters).commit, {}}, now));
  EXPECT_FALSE(client.anchor(id, {anchorage.post, commit, {handoff(3, first_voters, 30)}}, now));
  EXPECT_FALSE(follows(client, later(month, {}, first_voters)));
  EXPECT_TRUE(client.is_stale(now));

  ASSERT_TRUE(client.anchor(id, anchorage, now));
  EXPECT_FALSE(client.is_stale(now));
  EXPECT_FALSE(follows(client, later(month + 1, {}, first_voters)));
  EXPECT_TRUE(follows(client, later(month + 1, passages, second_voters)));
}

}  // namespace

}  // namespace sunbook::test
