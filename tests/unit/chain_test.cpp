// What makes a log valid: entry proofs and commits.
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

// A valid commit with two blocks and a transaction, in the first tenure.
class CheckCommit : public ::testing::Test {
 protected:
  CheckCommit() {
    tip.advance(venue, commit_after(venue, tip, {}, {.failovers = {Failover{.tenure = {1}}}}).decision.block);
    Chain blocks;
    for (GroupTip end = tip.of(first_group); blocks.size() < 2;)
      add_block(venue, end, blocks, some_entries(2, end.time));
    good = commit_after(venue, tip, blocks, {.transactions = {creation(admin, 1)}});
    failover = commit_after(venue, tip, blocks, {.failovers = {Failover{.tenure = {2}}}});
  }

  [[nodiscard]] Transaction creation(AccountId signer, u64 nonce) const {
    return make_transaction(venue, key_of(admin), signer, nonce, CreateAccount{});
  }

  // The voter certifies the change, so that its signature is not what gives it away.
  void expect_certified(std::string_view expected, Commit commit,
                        const std::function<void(ConsensusBlock&)>& change) const {
    change(commit.decision.block);
    commit.decision = decided_by(venue, {1}, commit.decision.block);
    expect(expected, commit);
  }

  // The sequencer signs the change to the last block too.
  void expect_signed(std::string_view expected,
                     const std::function<void(BlockHeader&, Bytes&)>& change) const {
    Block last = *good.blocks.back();
    change(last.header, last.entries);
    expect(expected, commit_after(venue, tip, {good.blocks.front(), std::make_shared<const Block>(last)}));
  }

  void expect(std::string_view expected, const Commit& commit) const {
    const std::string_view found = verdict(audit_commit(venue, tip, commit));
    EXPECT_TRUE(found.contains(expected)) << "expected " << expected << ", found " << found;
  }

  Venue venue = venue_with_voters(1);
  Tip tip = Tip::first(venue);
  Commit good;
  Commit failover;
};

TEST_F(CheckCommit, TakesACommitOnce) {
  expect("valid", good);
  tip.advance(venue, good.decision.block);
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
  expect_certified("does not follow", good, [](Decided& block) { ++block.height; });
  expect_certified("does not follow", good, [](Decided& block) { ++block.epoch; });
  expect_certified("does not follow", good, [](Decided& block) { --block.round; });
  expect_certified("does not follow", good, [](Decided& block) { block.parent = {}; });
  expect_certified("not those", good, [](Decided& block) { block.ranges.clear(); });
  expect_certified("not those", good, [](Decided& block) { block.ranges[0].last.header.previous = {}; });
  expect_certified("a range", good, [](Decided& block) { ++block.ranges[0].first; });
  expect_certified("a range", good, [](Decided& block) { block.ranges.push_back(block.ranges[0]); });
  expect_certified("valid", good, [&](Decided& block) { block.transactions.push_back(creation(admin, 2)); });
  expect_certified("bad transaction", good,
                   [&](Decided& block) { block.transactions.push_back(creation(admin, 1)); });
  expect_certified("bad transaction", good, [&](Decided& block) { block.transactions = {creation({1}, 1)}; });
  expect_certified("bad transaction", good, [](Decided& block) { block.transactions[0].signature = {}; });
}

TEST_F(CheckCommit, RefusesBadFailoversThoughCertified) {
  using Decided = ConsensusBlock;
  expect("valid", failover);
  expect_certified("wrong tenure or node", failover, [](Decided& block) { ++block.failovers[0].tenure; });
  expect_certified("of no group", failover, [](Decided& block) { block.failovers[0].group = {1}; });
  expect_certified("wrong tenure or node", failover,
                   [](Decided& block) { block.failovers[0].sequencer = {1}; });
  expect_certified("quorum of reports", failover, [](Decided& block) { block.reports.clear(); });
  expect_certified("quorum of reports", failover, [](Decided& block) { ++block.round; });
  expect_certified("quorum of reports", failover, [](Decided& block) { ++block.reports[0].report.tenure; });
  expect_certified("a report has a bad", failover, [](Decided& block) { ++block.reports[0].report.height; });
}

TEST_F(CheckCommit, RefusesBadBlocksThoughSigned) {
  expect_signed("valid", [](BlockHeader& header, Bytes&) { --header.time.value; });
  expect_signed("too early", [](BlockHeader& header, Bytes&) { header.time.value -= 2; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.height; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.tenure; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { ++header.size; });
  expect_signed("does not match", [](BlockHeader& header, Bytes&) { header.previous = {}; });
  expect_signed("does not match", [](BlockHeader&, Bytes& entries) { ++entries.back(); });
  expect_signed("malformed", [](BlockHeader&, Bytes& entries) { entries.pop_back(); });
  expect_signed("out of order", [](BlockHeader&, Bytes& entries) { entries.append_range(some_entries(1)); });
  expect_signed("too early", [](BlockHeader& header, Bytes& entries) {
    entries = some_entries(2);
    header.entries_root = entries_root(entries);
  });
  expect_signed("too large",
                [](BlockHeader& header, Bytes& entries) { entries = some_entries(2049, header.time); });
  tip = Tip::first(venue);
  expect("before any tenure", commit_after(venue, tip, good.blocks));
}

TEST_F(CheckCommit, TheLastHeaderIsSignedUnlessReportsVouchForIt) {
  const auto signed_with = [](const Signature& signature) {
    return [=](ConsensusBlock& block) { block.ranges[0].last.signature = signature; };
  };
  const SignedHeader& last = good.decision.block.ranges[0].last;
  expect_certified("bad signature", good, signed_with({}));
  expect_certified("bad signature", good, signed_with(venue.sign(keys_of({1}).signing, last.header)));
  expect_certified("bad signature", failover, signed_with(last.signature));
}

TEST_F(CheckCommit, TheLastHeaderCoversTheBlocksBeforeIt) {
  Block first = *good.blocks[0];
  ++first.entries.back();
  first.header.entries_root = entries_root(first.entries);
  good.blocks[0] = std::make_shared<const Block>(first);
  expect("does not match its place", good);
}

}  // namespace
}  // namespace sunbook::test
