// What makes a log valid: entry proofs, certificates and commits.
#include "chain.hpp"

#include <gtest/gtest.h>

#include "commitment/entries_root.hpp"

namespace sunbook::test {
namespace {

constexpr size_t entry_size = 512;
constexpr size_t entries_in_a_leaf = 32;

Bytes some_entries(size_t count, Time after = {}) {
  Bytes entries;
  const Bytes payload(entry_size - entry_header_size, 7);
  for (u64 i = 1; i <= count; ++i) add_entry(entries, {.stamp = after + Duration{i}, .payload = payload});
  return entries;
}

TEST(EntriesRoot, HasTheStatedShape) {
  const auto leaf = [](ByteView bytes) { return derive("sunbook v1 entries leaf", {bytes}); };
  const auto node = [](const Hash& left, const Hash& right) {
    return derive("sunbook v1 entries node", {left, right});
  };
  const Bytes entries = some_entries(2 * entries_in_a_leaf + 1);
  const ByteView all = entries;
  EXPECT_EQ(entries_root({}), leaf({}));
  EXPECT_EQ(entries_root(all.first(16'384)), leaf(all.first(16'384)));
  EXPECT_EQ(entries_root(all), node(node(leaf(all.first(16'384)), leaf(all.subspan(16'384, 16'384))),
                                    leaf(all.last(entry_size))));
}

TEST(EntriesRoot, ProvesEveryLeafAndNothingAltered) {
  for (const size_t count : {1U, 32U, 33U, 96U, 129U, 220U, 2048U}) {
    const Bytes entries = some_entries(count);
    const Hash root = entries_root(entries);
    for (size_t first = 0; first < entries.size(); first += entries_in_a_leaf * entry_size) {
      const ByteView leaf =
          ByteView(entries).subspan(first, std::min(entries_in_a_leaf * entry_size, entries.size() - first));
      EXPECT_TRUE(std::ranges::equal(prove_entry(entries, first + leaf.size() - 1).leaf, leaf));
      EntryProof proof = prove_entry(entries, first);
      EXPECT_TRUE(std::ranges::equal(proof.leaf, leaf));
      EXPECT_EQ(proved_root(proof), root);
      const auto expect_it_matters = [&](u8& byte) {
        byte ^= 1U;
        EXPECT_NE(proved_root(proof), root);
        byte ^= 1U;
      };
      expect_it_matters(proof.leaf.back());
      for (EntryProof::Step& step : proof.path) {
        expect_it_matters(step.on_left);
        expect_it_matters(step.sibling[0]);
      }
    }
  }
}

std::string_view verdict(const Result<>& result) { return result ? "valid" : result.error(); }

Decision signed_by(const Venue& venue, const std::vector<u8>& nodes) {
  Decision decision;
  for (const u8 node : nodes)
    decision.certificate.push_back(sign_finalize(venue, {node}, node_keys({node}).signing, decision.block));
  return decision;
}

TEST(Certificate, NeedsMoreThanTwoThirdsOfTheVoters) {
  for (const auto& [voters, quorum] : {std::pair<u8, size_t>{1, 1}, {4, 3}, {5, 4}}) {
    const Venue venue = venue_with_voters(voters);
    for (u32 subset = 0; subset < 1U << voters; ++subset) {
      std::vector<u8> nodes;
      for (u8 node = 1; node <= voters; ++node) {
        if ((subset >> (node - 1) & 1U) != 0) nodes.push_back(node);
      }
      EXPECT_EQ(verdict(check_certificate(venue, signed_by(venue, nodes))),
                nodes.size() >= quorum ? "valid" : "a certificate has too few votes");
    }
  }
}

TEST(Certificate, CountsOnlyDistinctVoters) {
  const Venue venue = venue_with_voters(4);
  for (const auto& nodes : {Bytes{1, 2, 2}, {1, 2, 1}, {2, 1, 3}, {0, 1, 2}, {1, 2, 5}, {1, 2, 3, 255}}) {
    EXPECT_EQ(verdict(check_certificate(venue, signed_by(venue, nodes))),
              "a certificate has a repeated or unknown voter");
  }
}

TEST(Certificate, HoldsForOneVenueAndBlock) {
  const Venue venue = venue_with_voters(4);
  const Decision good = signed_by(venue, {1, 2, 3});
  std::array bad{good, good, signed_by(venue_with_voters(5), {1, 2, 3})};
  bad[0].block.parent[0] = 1;
  bad[1].certificate[2].voter = {4};
  for (const Decision& decision : bad)
    EXPECT_EQ(verdict(check_certificate(venue, decision)), "a certificate has a bad signature");
}

// A valid commit with two blocks and a transaction, in the first tenure.
class CheckCommit : public ::testing::Test {
 protected:
  CheckCommit() {
    tip.advance(venue, commit_after(venue, tip, {}, {.failover = Failover{.tenure = {1}}}));
    const Block first = block_after(venue, tip, some_entries(2));
    Tip between = tip;
    between.advance(venue, first.head.header);
    good = commit_after(venue, tip, {first, block_after(venue, between, some_entries(2, between.time))},
                        {.transactions = {creation(admin, 1)}});
  }

  [[nodiscard]] Transaction creation(AccountId signer, u64 nonce) const {
    return make_transaction(venue, key_of(admin), signer, nonce, CreateAccount{});
  }

  // The voter certifies the change, so that its signature is not what gives it away.
  void expect_certified(std::string_view expected, const std::function<void(ConsensusBlock&)>& change) const {
    Commit commit = good;
    change(commit.decision.block);
    certify(venue, commit.decision);
    expect(expected, commit);
  }

  // The sequencer signs the change to the last block too.
  void expect_signed(std::string_view expected,
                     const std::function<void(BlockHeader&, Bytes&)>& change) const {
    std::vector<Block> blocks = good.blocks;
    auto& [head, entries] = blocks.back();
    change(head.header, entries);
    head.signature = venue.sign(node_keys({0}).signing, head.header);
    expect(expected, commit_after(venue, tip, blocks));
  }

  void expect(std::string_view expected, const Commit& commit) const {
    const std::string_view found = verdict(check_commit(venue, tip, commit));
    EXPECT_TRUE(found.contains(expected)) << "expected " << expected << ", found " << found;
  }

  Venue venue = venue_with_voters(1);
  Tip tip;
  Commit good;
};

TEST_F(CheckCommit, TakesACommitOnce) {
  expect("valid", good);
  tip.advance(venue, good);
  expect("does not follow", good);
}

TEST_F(CheckCommit, RefusesAChangeToAnyByte) {
  Bytes bytes = encode(good);
  for (u8& byte : bytes) {
    byte ^= 1U;
    const auto commit = decode<Commit>(bytes);
    EXPECT_FALSE(commit && check_commit(venue, tip, *commit)) << "byte " << &byte - bytes.data();
    byte ^= 1U;
  }
}

TEST_F(CheckCommit, RefusesBadDecisionsThoughCertified) {
  using Decided = ConsensusBlock;
  expect_certified("does not follow", [](Decided& block) { ++block.height; });
  expect_certified("does not follow", [](Decided& block) { ++block.epoch; });
  expect_certified("does not follow", [](Decided& block) { block.parent = {}; });
  expect_certified("not those", [](Decided& block) { block.ranges.clear(); });
  expect_certified("not those", [](Decided& block) { ++block.ranges[0].first; });
  expect_certified("not those", [](Decided& block) { block.ranges[0].last_header = {}; });
  expect_certified("failover", [](Decided& block) { block.failover = Failover{.tenure = {3}}; });
  expect_certified("failover",
                   [](Decided& block) { block.failover = Failover{.group = {1}, .tenure = {2}}; });
  expect_certified("failover",
                   [](Decided& block) { block.failover = Failover{.tenure = {2}, .sequencer = {1}}; });
  expect_certified("valid", [&](Decided& block) { block.transactions.push_back(creation(admin, 2)); });
  expect_certified("bad transaction",
                   [&](Decided& block) { block.transactions.push_back(creation(admin, 1)); });
  expect_certified("bad transaction", [&](Decided& block) { block.transactions = {creation({1}, 1)}; });
  expect_certified("bad transaction", [](Decided& block) { block.transactions[0].signature = {}; });
}

TEST_F(CheckCommit, RefusesBadBlocksThoughSigned) {
  expect_signed("valid", [](BlockHeader& header, Bytes&) { ++header.time.value; });
  expect_signed("too early", [](BlockHeader& header, Bytes&) { --header.time.value; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.height; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.tenure; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.size; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { header.previous = {}; });
  expect_signed("does not match", [](BlockHeader&, Bytes& entries) { ++entries.back(); });
  expect_signed("malformed", [](BlockHeader&, Bytes& entries) { entries.pop_back(); });
  expect_signed("out of order", [](BlockHeader&, Bytes& entries) { entries = some_entries(2); });
  expect_signed("too large",
                [](BlockHeader& header, Bytes& entries) { entries = some_entries(2049, header.time); });
  tip = {};
  expect("before any tenure", commit_after(venue, tip, {block_after(venue, tip, {})}));
}

TEST_F(CheckCommit, OnlyAFailoversLastBlockMayBeUnsigned) {
  const ConsensusBlock failover{.failover = Failover{.tenure = {2}}};
  std::vector<Block> blocks = good.blocks;
  blocks[1].head.signature = {};
  expect("valid", commit_after(venue, tip, blocks, failover));
  expect("bad signature", commit_after(venue, tip, blocks));
  blocks[0].head.signature = {};
  expect("bad signature", commit_after(venue, tip, blocks, failover));
}

}  // namespace
}  // namespace sunbook::test
