#include <gtest/gtest.h>
#include <set>
#include "consensus/sumeragi/payload.hpp"
#include "core/random.hpp"
#include "support/sumeragi_rig.hpp"

namespace sunbook::test {

namespace {

using Lone = SumeragiRig;
using sumeragi::Step;

const ConsensusBlock plain_block{.height = {1}, .round = Lone::first_round};

sumeragi::Vote vote_on(Step step, const ConsensusBlock& block, u64 view = 0) {
  return {.step = step, .round = Lone::first_round + view, .block = id_of(Lone::venue(), block)};
}

Bytes payload_of_size(size_t size) {
  Bytes bytes(size);
  expand({}, bytes);
  return bytes;
}

TEST(SumeragiQuorum, IsMoreThanTwoThirdsOfTheVotersOrOfTheirStake) {
  for (const auto& [voters, quorum] :
       {std::pair{1U, 1U}, {3, 3}, {4, 3}, {5, 4}, {6, 5}, {7, 5}, {22, 15}, {100, 67}})
    EXPECT_EQ((Roster{.voters = std::vector<NodeId>(voters)}).quorum(), quorum);
  Roster roster{.voters = {{0}, {1}, {2}, {3}, {4}}, .stakes = {200, 1, 33, 33, 33}};
  EXPECT_FALSE(roster.suffices({{0b00001}}));
  EXPECT_TRUE(roster.suffices({{0b00011}}));
  EXPECT_FALSE(roster.suffices({{0b11111110}}));
  roster.least_voters = chain::seat_quorum;
  EXPECT_FALSE(roster.suffices({{0b00111}}));
  EXPECT_TRUE(roster.suffices({{0b01111}}));
}

TEST(SumeragiTopology, EachViewHasTheNextLeaderAndEachSeedAnotherOrder) {
  Roster roster;
  for (u8 voter = 0; voter < 22; ++voter) roster.voters.push_back({voter});
  roster.leaders.assign(roster.voters.begin() + 1, roster.voters.end());
  std::set<std::vector<NodeId>> orders;
  for (u8 seed = 0; seed < 20; ++seed) {
    const SlotTerms terms{.seed = {static_cast<u8>(seed / 2)}, .benched = {{0b10}}};
    std::vector<NodeId> leaders;
    for (u64 view = 0; view < 21; ++view) {
      const sumeragi::Topology topology(roster, terms, Lone::first_round * (1 + seed % 2U) + view);
      leaders.push_back(topology.leader());
      EXPECT_TRUE(std::ranges::is_permutation(topology.order(), roster.voters));
      EXPECT_EQ(topology.collectors().size(), 21U);
      EXPECT_FALSE(std::ranges::contains(topology.collectors(), topology.leader()));
      EXPECT_EQ(topology.post_at(14), sumeragi::Post::proxy_tail);
    }
    EXPECT_TRUE(std::ranges::is_permutation(leaders, roster.leaders));
    EXPECT_EQ(leaders.back(), NodeId{1}) << "the benched come last";
    orders.insert(leaders);
  }
  EXPECT_EQ(orders.size(), 20U);
}

TEST(SumeragiCertificate, NeedsAQuorumsCommitVotesForThatBlock) {
  const auto holds = [](const sumeragi::Certificate& one, const ConsensusBlock& block = plain_block) {
    const sumeragi::Finality proof{
        .round = one.vote.round, .signers = one.signers, .signature = one.signature};
    return check_certificate(Lone::venue(), Lone::roster(), {.block = block, .certificate = encode(proof)})
        .has_value();
  };
  const sumeragi::Vote vote = vote_on(Step::commit, plain_block, 3);
  EXPECT_TRUE(holds(Lone::certificate(vote)));
  EXPECT_FALSE(holds(Lone::certificate(vote), {.height = {2}}));
  EXPECT_FALSE(holds(Lone::certificate(vote_on(Step::prepare, plain_block))));
  for (const Bytes& signers : {Bytes{0, 1}, Bytes{0, 1, 1}, Bytes{0, 1, 4}, Bytes{0, 1, 2, 200}})
    EXPECT_FALSE(holds(Lone::certificate(vote, signers)));
  sumeragi::Certificate padded = Lone::certificate(vote, {0, 1});
  padded.signers.add({2});
  EXPECT_FALSE(holds(padded));
}

TEST(SumeragiEvidence, ConvictsOnlyWhoeverSignedAContradiction) {
  const auto kind = [](const sumeragi::Proof& proof, NodeId voter = {1}) {
    return read_misdeed(Lone::venue(), voter, encode(proof)).transform([](const Misdeed& one) {
      return one.kind;
    });
  };
  const sumeragi::Vote first = vote_on(Step::commit, plain_block);
  const sumeragi::Vote second = vote_on(Step::commit, {});
  const auto twice = [&](const sumeragi::Vote& other, NodeId by = {1}) {
    return sumeragi::TwoVotes{Lone::vote_of({1}, first), Lone::vote_of(by, other)};
  };
  EXPECT_EQ(kind(twice(second)), MisdeedKind::double_commit);
  EXPECT_FALSE(kind(twice(second), {2}));
  EXPECT_FALSE(kind(twice(second, {2})));
  EXPECT_FALSE(kind(twice(first)));
  EXPECT_FALSE(kind(twice(vote_on(Step::commit, {}, 1))));
  EXPECT_FALSE(kind(twice(vote_on(Step::prepare, {}))));
  EXPECT_FALSE(kind(twice({.epoch = {1}, .step = Step::commit, .round = first.round})));

  sumeragi::Certificate sum = Lone::certificate(first);
  EXPECT_FALSE(kind(Lone::announcement({1}, sum)));
  EXPECT_EQ(kind(sumeragi::TwoCertificates{sum, Lone::certificate(second, {1, 2, 3})}),
            MisdeedKind::double_commit);
  EXPECT_FALSE(kind(sumeragi::TwoCertificates{sum, Lone::certificate(second, {0, 2, 3})}));
  EXPECT_FALSE(kind(Lone::announcement({1}, Lone::certificate(first, {0, 1, 77}))))
      << "this node may not know that voter yet";
  sum.signers.add({3});
  EXPECT_EQ(kind(Lone::announcement({1}, sum)), MisdeedKind::invalid_qc);
  EXPECT_FALSE(kind(Lone::announcement({2}, sum)));

  const sumeragi::SignedHead head = Lone::proposal({plain_block}).signed_head;
  const NodeId leader = Lone::order().front();
  EXPECT_EQ(kind(sumeragi::TwoProposals{head, Lone::proposal({}).signed_head}, leader),
            MisdeedKind::invalid_proposal);
  EXPECT_FALSE(kind(sumeragi::TwoProposals{head, Lone::proposal({}, 4).signed_head}, leader));
  EXPECT_FALSE(kind(head, leader));
}

TEST(SumeragiPayload, ComesWholeThroughLossAndFalseSlices) {
  for (const size_t size : {1U, 1280U, 1281U, 400'000U}) {
    Random random(size);
    const Bytes payload = payload_of_size(size);
    const sumeragi::Manifest manifest = sumeragi::manifest_of(payload, 4000);
    ASSERT_TRUE(is_sound(manifest, size));
    EXPECT_FALSE(is_sound(manifest, size - 1));
    sumeragi::Inflow inflow(manifest);
    for (int turn = 0; inflow.missing_chunks() > 0 && turn < 1000; ++turn) {
      const std::vector<u32> wanted = inflow.ask(32);
      if (wanted.empty()) inflow.start_over();
      for (const u32 index : wanted) {
        Bytes slice(std::from_range, sumeragi::slice_of(payload, index));
        if (random.percent(5)) slice.back() ^= 1U;
        if (random.percent(70)) inflow.add(index, slice);
      }
    }
    EXPECT_EQ(std::move(inflow).take(), payload);
  }
}

TEST(SumeragiVoter, DoesNothingWhileIdleAndWaitsWhileCongested) {
  Lone leader(0);
  EXPECT_EQ(leader.pass(), never);
  EXPECT_EQ(leader.pass(seconds(100)), never);
  leader.work = leader.congested = true;
  leader.pass();
  leader.pass(millis(100));
  EXPECT_TRUE(leader.sent<sumeragi::Proposal>().empty() && leader.sent<sumeragi::NewView>().empty());
  EXPECT_EQ(leader.telemetry.counters.pacemaker_backpressure_deferrals, 1U);
  leader.congested = false;
  leader.pass();
  EXPECT_EQ(leader.sent<sumeragi::Proposal>().size(), 3U);
}

TEST(SumeragiVoter, AVoteGoesToOneCollectorThenToMoreAndAtOnceUnderStrain) {
  Lone voter(1, {.adaptive = true, .latency_alert_ms = 20});
  const NodeId leader = Lone::order().front();
  voter.hear(leader, Lone::proposal({plain_block}));
  ASSERT_EQ(voter.sent<sumeragi::SignedVote>().size(), 1U);
  EXPECT_EQ(voter.sent<sumeragi::SignedVote>().front().first, Lone::order()[2]) << "the proxy tail";
  voter.pass(millis(30));
  EXPECT_EQ(voter.sent<sumeragi::SignedVote>().size(), 2U);
  voter.pass(millis(30));
  EXPECT_EQ(voter.sent<sumeragi::SignedVote>().size(), 3U);
  EXPECT_EQ(voter.telemetry.counters.gossip_fallback, 1U);
  voter.outbox.clear();
  voter.hear(leader, Lone::announcement(leader, Lone::certificate(vote_on(Step::prepare, plain_block))));
  EXPECT_EQ(voter.sent<sumeragi::SignedVote>().size(), 2U);
  EXPECT_EQ(voter.situation().gauges.adaptive_active, 1U);
  voter.pass(seconds(6));
  EXPECT_EQ(voter.situation().gauges.adaptive_active, 0U);
}

TEST(SumeragiVoter, JoinsMoreSuspicionsThanCanBeLiesAndThenVotesNoMoreInThatView) {
  Lone voter;
  const sumeragi::Vote wish{.step = Step::new_view, .round = Lone::first_round + 5};
  voter.hear(Lone::order()[2], sumeragi::NewView{Lone::vote_of(Lone::order()[2], wish)});
  EXPECT_EQ(voter.telemetry.counters.view_change_suggest, 0U);
  sumeragi::Vote higher = wish;
  ++higher.round;
  voter.hear(Lone::order()[3], sumeragi::NewView{Lone::vote_of(Lone::order()[3], higher)});
  EXPECT_EQ(voter.sent<sumeragi::NewView>().at(0).second.vote.vote, wish);
  EXPECT_EQ(voter.situation().round, Lone::first_round);
  voter.hear(Lone::order().front(), Lone::proposal({plain_block}));
  voter.hear({0}, Lone::announcement({0}, Lone::certificate(vote_on(Step::prepare, plain_block))));
  EXPECT_TRUE(voter.sent<sumeragi::SignedVote>().empty());
}

TEST(SumeragiVoter, PreparesNoOtherBlockThanItsLocksUntilAHigherCertificate) {
  for (const bool justified : {false, true}) {
    const ConsensusBlock rival{.height = {1}, .round = Lone::first_round + (justified ? 2 : 3)};
    Lone voter;
    const NodeId peer = Lone::order().front();
    voter.hear(peer, Lone::proposal({plain_block}));
    voter.hear(peer, Lone::announcement(peer, Lone::certificate(vote_on(Step::prepare, plain_block))));
    ASSERT_TRUE(voter.situation().locked);
    if (justified)
      voter.hear(peer, Lone::announcement(peer, Lone::certificate(vote_on(Step::prepare, rival, 2))));
    voter.hear(peer, Lone::announcement(
                         peer, Lone::certificate({.step = Step::new_view, .round = Lone::first_round + 3})));
    voter.hear(Lone::order(3).front(), Lone::proposal({rival}, 3));
    EXPECT_EQ(voter.engine->endorsement(voter.self, Lone::first_round + 3).has_value(), justified);
  }
}

TEST(SumeragiVoter, ACertificateShownAfterItsViewLocksNobody) {
  Lone voter;
  const NodeId peer = Lone::order().front();
  voter.hear(peer, Lone::proposal({plain_block}));
  voter.hear(peer, Lone::announcement(
                       peer, Lone::certificate({.step = Step::new_view, .round = Lone::first_round + 2})));
  voter.hear(peer, Lone::announcement(peer, Lone::certificate(vote_on(Step::prepare, plain_block))));
  voter.hear(Lone::order(2).front(), Lone::proposal({{.height = {1}, .round = Lone::first_round + 2}}, 2));
  EXPECT_TRUE(voter.engine->endorsement(voter.self, Lone::first_round + 2));
}

TEST(SumeragiVoter, ARivalOfAFinalBlockChangesNothingAndConvictsThoseWhoSignedBoth) {
  Lone voter;
  const NodeId leader = Lone::order().front();
  voter.hear(leader, Lone::proposal({plain_block}));
  voter.hear(leader, Lone::announcement(leader, Lone::certificate(vote_on(Step::commit, plain_block))));
  voter.hear(leader, Lone::announcement(leader, Lone::certificate(vote_on(Step::commit, {}), {1, 2, 3})));
  EXPECT_EQ(voter.decided.size(), 1U);
  EXPECT_EQ(voter.telemetry.counters.commit_conflict, 1U);
  EXPECT_TRUE(read_misdeed(Lone::venue(), {1}, voter.situation().conflict));
  EXPECT_TRUE(std::ranges::equal(voter.accused, std::array{NodeId{1}, NodeId{2}}, {}, &Misdeed::voter));
}

TEST(SumeragiVoter, StashesOnlySoMuchBeforeAProposalAndVotesOnlyWithThePayload) {
  Lone voter(1, {.stash_slices = 3, .stash_sessions = 1});
  const NodeId leader = Lone::order().front();
  const Bytes payload = payload_of_size(6000);
  const sumeragi::Offer offer{.block = {.round = Lone::first_round, .ranges = {{}}},
                              .manifest = sumeragi::manifest_of(payload, 1280)};
  const auto send_slices = [&](NodeId from) {
    for (u32 index = 0; index < 5; ++index)
      voter.hear(from, sumeragi::Slice{id_of(Lone::venue(), offer.block), index,
                                       sumeragi::slice_of(payload, index)});
  };
  send_slices(leader);
  send_slices(Lone::order()[2]);
  EXPECT_EQ(voter.telemetry.counters.rbc_stash_drops_cap, 7U);
  voter.hear(leader, Lone::proposal(offer));
  EXPECT_EQ(voter.sent<sumeragi::Want>().at(0).second.slices, (std::vector<u32>{3, 4}));
  EXPECT_TRUE(voter.sent<sumeragi::SignedVote>().empty());
  send_slices(leader);
  EXPECT_EQ(voter.payload, payload);
  EXPECT_EQ(voter.sent<sumeragi::Ready>().size(), 1U);
  EXPECT_EQ(voter.sent<sumeragi::SignedVote>().size(), 1U);
}

TEST(SumeragiVoter, AnotherMembershipIsFlaggedAndIgnoredOnlyIfTheNodeFailsClosed) {
  for (const bool closed : {false, true}) {
    Lone voter(1, {.mismatch_fail_closed = closed});
    const NodeId leader = Lone::order().front();
    voter.hear(leader, sumeragi::advert_of(Lone::roster(), {}, {}));
    EXPECT_TRUE(voter.situation().mismatched.empty());
    voter.hear(leader, sumeragi::advert_of(Lone::roster(), {.collectors = 2}, {}));
    EXPECT_EQ(voter.situation().mismatched, std::vector{leader});
    voter.hear(leader, Lone::proposal({plain_block}));
    EXPECT_EQ(voter.sent<sumeragi::SignedVote>().empty(), closed);
  }
}

}  // namespace

}  // namespace sunbook::test
