// What an outsider concludes from a chain's public data.
#include "audit/exclusion_audit.hpp"

#include <gtest/gtest.h>

#include "audit/fairness_rule.hpp"
#include "client/tagger.hpp"
#include "protocol/entry.hpp"

namespace sunbook::chain {
namespace {

constexpr Time began{1'000'000'000'000};
constexpr KeyId committee{.epoch = {3}, .sequencer = {2}};
constexpr SessionKey session{.session = {7}};

class ExclusionLists : public testing::Test {
 protected:
  ExclusionLists() {
    EpochKeys keys{.epoch = committee.epoch};
    keys.of.fill(exchange_public_key(secret));
    state.epochs.edit(committee.epoch).began = began;
    state.keys.edit(committee) = {.deals = {{.key = keys.of[0]}}, .chosen = 1};
    state.sessions.edit(session).terms.key = exchange_public_key(Secret{1, 2, 3});
    state.anchorings.edit({session, committee.epoch}) = {.anchors = tagger.learn(keys).of, .good = {0b1111}};
  }

  // Half way through that interval.
  static Time stamp_in(u32 interval) { return began + seconds(interval - 1) + millis(500); }

  void add_packet(u32 interval, bool good, u32 named = 0) {
    named = named == 0 ? interval : named;
    Bytes packet = make_request({.session = session.session, .interval = static_cast<u8>(named)},
                                std::array{Message::cancel_all()}, {});
    encode_at(&packet[packet.size() - sizeof(Tag)],
              siphash(good ? tagger.key(committee, named) : TagKey{}, Request::parse(packet)->tagged()));
    const size_t start = entries.size();
    entries.resize(start + entry_header_size + packet.size());
    write_entry(&entries[start], {.stamp = stamp_in(interval), .payload = packet});
  }

  Disclosure link(u32 index) {
    return {.session = session.session,
            .epoch = committee.epoch,
            .sequencer = committee.sequencer,
            .index = index,
            .link = tagger.link(committee, index)};
  }

  // What is wrong with a list that has the session from that stamp on, or not at all.
  std::vector<Misjudgement> judge(std::optional<Time> listed, const std::vector<Disclosure>& links,
                                  const std::vector<Secret>& secrets = {}) {
    Annex annex{.sequencers = {committee.sequencer}};
    if (listed) annex.exclusions.push_back({.session = session.session, .from = *listed});
    ExclusionAudit audit(genesis);
    for (const Disclosure& one : links) audit.add(one);
    for (const Secret& one : secrets) audit.add(KeySecret{committee, one});
    audit.check({.decision = {.block = {.epoch = committee.epoch, .height = {9}, .annex = annex}},
                 .blocks = {std::make_shared<const Block>(BlockHeader{}, entries)}},
                state);
    tally = audit.tally();
    return {std::from_range, audit.findings() | std::views::transform(&ExclusionAudit::Finding::kind)};
  }

  using Kinds = std::vector<Misjudgement>;

  Genesis genesis{.epoch_seconds = 1000};
  Secret secret = canonical(Secret{9, 9});
  Tagger tagger{genesis, Secret{1, 2, 3}};
  State state;
  Bytes entries;
  ExclusionAudit::Tally tally;
};

TEST_F(ExclusionLists, OnlyTheFirstBadPacketMayBeListed) {
  for (const auto& [interval, good] : {std::pair{1U, true}, {300U, false}, {301U, true}, {302U, false}})
    add_packet(interval, good);
  for (const bool revealed : {false, true}) {
    const auto with = [&](std::optional<Time> listed) {
      return revealed ? judge(listed, {}, {secret}) : judge(listed, {link(400)});
    };
    EXPECT_EQ(with(stamp_in(300)), Kinds{});
    EXPECT_EQ(tally.checked, 4U);
    EXPECT_EQ(tally.excluded, 3U);
    EXPECT_EQ(with({}), Kinds(2, Misjudgement::missed));
    EXPECT_EQ(with(stamp_in(302)), Kinds{Misjudgement::missed});
    EXPECT_EQ(with(stamp_in(1)), Kinds{Misjudgement::slandered});
    EXPECT_EQ(with(stamp_in(2)), Kinds{Misjudgement::stray});
  }
}

TEST_F(ExclusionLists, APacketBeyondTheDisclosureWaits) {
  add_packet(5, true, 4);
  add_packet(6, true, 7);
  add_packet(8, false);
  EXPECT_EQ(judge({}, {link(6)}), Kinds{});
  EXPECT_EQ(tally.checked, 1U);
  EXPECT_EQ(tally.undisclosed, 2U);
  EXPECT_EQ(judge({}, {link(6), link(8)}), Kinds{Misjudgement::missed});
}

TEST_F(ExclusionLists, AStaleIntervalIsBadWithoutAnyKey) {
  add_packet(9, true, 7);
  EXPECT_EQ(judge({}, {}), Kinds{Misjudgement::missed});
}

TEST_F(ExclusionLists, AFalseDisclosureAccusesNobodyAndHidesNothing) {
  add_packet(5, true);
  Disclosure forged = link(900);
  forged.link[0] ^= 1U;
  const Secret other = canonical(Secret{8, 8});
  EXPECT_EQ(judge({}, {forged}, {other}), Kinds{});
  EXPECT_EQ(tally.undisclosed, 1U);
  EXPECT_EQ(judge(stamp_in(5), {forged, link(5)}, {other}), Kinds{Misjudgement::slandered});
}

TEST_F(ExclusionLists, ASessionThatTheVotersNeedNotKnowIsNotJudged) {
  add_packet(5, false);
  state.sessions.edit(session).opened.height = {9};
  EXPECT_EQ(judge({}, {link(5)}), Kinds{});
  EXPECT_EQ(tally.unjudged, 1U);
}

TEST(FairnessRule, NeedsTwoReportersInThreeOfTheLastFiveEpochsSequenced) {
  State state;
  state.operators.resize(1);
  const auto sequence = [&](u8 first_flags, u8 second_flags) {
    state.epochs.edit(state.epoch).shares = {{.blocks = 1}};
    state.fairness.edit({{state.epoch, {0}}, {1}}).flags = first_flags;
    state.fairness.edit({{state.epoch, {0}}, {2}}).flags = second_flags;
    state.epochs.edit(state.epoch + 1).shares = {{.signatures = 1}};
    state.epoch = state.epoch + 5;
    return fairness_record(state, 0);
  };
  EXPECT_EQ(sequence(0b001, 0b100).flagged, 1U);
  EXPECT_EQ(sequence(0b101, 0).flagged, 1U) << "one reporter";
  EXPECT_EQ(sequence(0b1010, 0b1010).flagged, 1U) << "other statistics";
  EXPECT_FALSE(sequence(1, 1).calls_for_jail());
  EXPECT_TRUE(sequence(1, 1).calls_for_jail());
  EXPECT_FALSE(sequence(0, 0).calls_for_jail()) << "the first has aged out";
}

}  // namespace
}  // namespace sunbook::chain
