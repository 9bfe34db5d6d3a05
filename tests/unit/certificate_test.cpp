// What a quorum's signatures prove: that a block is final, and that a state is right.
#include "chain.hpp"
#include "errors.hpp"
#include "replication/root_book.hpp"

namespace sunbook::test {
namespace {

constexpr std::string_view no_quorum = "a certificate is not a quorum's";
const ConsensusBlock certified_block{.height = {5}, .round = 7};

std::string_view check(const Venue& venue, const Decision& decision) {
  return verdict(check_certificate(venue, Tip{}.roster(venue), decision));
}

TEST(Certificate, NeedsMoreThanTwoThirdsOfTheVoters) {
  constexpr std::array<size_t, 11> quorums{0, 1, 2, 3, 3, 4, 5, 5, 6, 7, 7};
  for (u8 voters = 1; voters <= 10; ++voters) {
    const Venue venue = venue_with_voters(voters);
    for (u32 subset = 0; subset < 1U << voters; ++subset) {
      Bytes nodes;
      for (u8 node = 1; node <= voters; ++node) {
        if ((subset >> (node - 1) & 1U) != 0) nodes.push_back(node);
      }
      ASSERT_EQ(check(venue, decided_by(venue, nodes, certified_block)),
                nodes.size() >= quorums[voters] ? "valid" : no_quorum)
          << nodes.size() << " of " << +voters;
    }
  }
}

TEST(Certificate, CountsOnlyDistinctVoters) {
  const Venue venue = venue_with_voters(4);
  for (const auto& nodes : {Bytes{1, 2, 2}, {1, 2, 1}, {2, 1, 3}, {0, 1, 2}, {1, 2, 5}, {1, 2, 3, 255}})
    EXPECT_EQ(check(venue, decided_by(venue, nodes, certified_block)), no_quorum) << to_hex(nodes);
}

TEST(Certificate, HoldsForOneVenueBlockAndKindOfVote) {
  const Venue venue = venue_with_voters(4);
  const Decision good = decided_by(venue, {1, 2, 3}, certified_block);
  std::array bad{good, good, good, decided_by(venue_with_voters(5), {1, 2, 3}, certified_block)};
  bad[0].block.parent[0] = 1;
  auto proof = decode<simplex::Finality>(good.certificate).value();
  proof.signatures[2].voter = {4};
  bad[1].certificate = encode(proof);
  simplex::Vote notarize = finalize_vote(venue, certified_block);
  notarize.kind = simplex::VoteKind::notarize;
  proof.signatures = signatures_of(venue, {1, 2, 3}, notarize);
  bad[2].certificate = encode(proof);
  for (const Decision& decision : bad) EXPECT_EQ(check(venue, decision), no_quorum);

  Decision other_engine = good;
  other_engine.certificate[0] = 1;
  EXPECT_EQ(check(venue, other_engine), "a certificate is malformed");
  EXPECT_EQ(check(venue, {.block = certified_block}), "a certificate is malformed");
}

TEST(Certificate, OfADescendantHoldsOnlyWithThePathToIt) {
  const Venue venue = venue_with_voters(4);
  const ConsensusBlock child{.height = {6}, .round = 9, .parent = id_of(venue, certified_block)};
  const ConsensusBlock grandchild{.height = {7}, .round = 10, .parent = id_of(venue, child)};
  const auto by_way_of = [&](const ConsensusBlock& ancestor, const std::vector<Hash>& path) {
    auto proof = decode<simplex::Finality>(decided_by(venue, {1, 2, 4}, grandchild).certificate).value();
    proof.descendants = path;
    return check(venue, {.block = ancestor, .certificate = encode(proof)});
  };
  const Hash first = venue.digest(child);
  const Hash second = venue.digest(grandchild);
  EXPECT_EQ(by_way_of(child, {second}), "valid");
  EXPECT_EQ(by_way_of(certified_block, {first, second}), "valid");
  EXPECT_EQ(by_way_of(certified_block, {second, first}), no_quorum);
  EXPECT_EQ(by_way_of(certified_block, {second}), no_quorum);
  EXPECT_EQ(by_way_of(certified_block, {}), no_quorum);
  EXPECT_EQ(by_way_of({.height = {5}, .round = 8}, {first, second}), no_quorum);
}

class Roots : public testing::Test {
 protected:
  std::optional<CertifiedCheckpoint> vote(u8 voter, const Checkpoint& checkpoint, bool forged = false) {
    const CheckpointId id = id_of(venue, checkpoint);
    const Signature signature = venue.sign(keys_of({forged ? u8{0} : voter}).signing, id);
    return book.add_vote({voter}, {.id = id, .signature = signature});
  }

  Venue venue = venue_with_voters(4);
  Drops drops;
  RootBook book{venue, drops};
  Checkpoint own{.tip = {.height = {9}}, .state_root = {1}};
  Checkpoint other{.tip = {.height = {9}}, .state_root = {2}};
};

TEST_F(Roots, AQuorumCertifiesACheckpointOnce) {
  EXPECT_FALSE(book.add_own(own));
  for (const u8 voter : Bytes{4, 2, 2, 4}) EXPECT_FALSE(vote(voter, own));
  EXPECT_EQ(book.certified(), Height{});
  const CertifiedCheckpoint certified = vote(1, own).value();
  EXPECT_EQ(encode(certified.checkpoint), encode(own));
  EXPECT_TRUE(Tip{}.roster(venue).certifies(venue, id_of(venue, own), certified.signatures));
  EXPECT_EQ(book.certified(), Height{9});
  EXPECT_FALSE(vote(3, own));
}

TEST_F(Roots, VotesWaitForANodeThatIsBehind) {
  for (const u8 voter : Bytes{1, 2, 3}) EXPECT_FALSE(vote(voter, own));
  EXPECT_TRUE(book.add_own(own));
}

TEST_F(Roots, ANodeStopsIfAQuorumSignsAnotherState) {
  book.add_own(own);
  for (const u8 voter : Bytes{1, 2}) EXPECT_FALSE(vote(voter, other));
  EXPECT_TRUE(
      fails_with<Failure>("height 9, with root " + to_hex(own.state_root), [&] { return vote(3, other); }));
}

TEST_F(Roots, ALoneDissenterIsNamedAndStopsNobody) {
  book.add_own(own);
  vote(1, other);
  for (const u8 voter : Bytes{2, 3}) EXPECT_FALSE(vote(voter, own));
  EXPECT_TRUE(vote(4, own));
  EXPECT_TRUE(book.differs({1}));
  EXPECT_FALSE(book.differs({2}));
}

TEST_F(Roots, ABadSignatureDoesNotCountTowardsACertificate) {
  book.add_own(own);
  vote(1, own, true);
  for (const u8 voter : Bytes{2, 3}) EXPECT_FALSE(vote(voter, own));
  EXPECT_EQ(vote(4, own).value().signatures.front().voter, NodeId{2});
  EXPECT_EQ(drops.of(Drop::bad_signature), 1U);
}

TEST_F(Roots, ABadSignatureDoesNotCountTowardsAStop) {
  book.add_own(own);
  for (const u8 voter : Bytes{1, 2, 3}) EXPECT_FALSE(vote(voter, other, voter == 2));
  EXPECT_EQ(drops.of(Drop::bad_signature), 1U);
}

}  // namespace
}  // namespace sunbook::test
