// How a log may pass from one epoch to the next.
#include "errors.hpp"
#include "homes.hpp"
#include "replica/replica.hpp"

namespace sunbook::test {
namespace {

// Tokyo's epoch, with a Go, and then sealed.
class Openings : public testing::Test {
 protected:
  Openings() {
    take(next(replica.tip(), {}, {.failovers = {Failover{.tenure = {1}}}}));
    before_go = replica.tip();
    const Time time = boundary - seconds(8);
    go = go_with(venue, before_go.schedule(venue).next_move(time), time, {6, 7, 8, 9, 11});
    take(next(before_go, {block(before_go, Phase::trading, time)}, {.go = go}));
    with_go = replica.tip();
    take(next(with_go, {std::make_shared<const Block>(forced_seal(with_go.of(first_group)))}));
    sealed = replica.tip();
    passage.handoff = attested(venue, {1, 2, 4}, sealed.handoff_record(venue, replica.state_root()));
    collect({6});
  }

  static BlockPtr block(const Tip& tip, Phase phase, Time time, const Bytes& entries = {}) {
    return std::make_shared<const Block>(tip.of(first_group).next_header(entries, time, phase), entries);
  }

  static BlockPtr block_of(const Tip& tip, Phase phase, EntryKind kind, const Bytes& payload) {
    Bytes entries;
    add_entry(entries, {.stamp = tip.of(first_group).time + millis(1), .kind = kind, .payload = payload});
    return block(tip, phase, tip.of(first_group).time + millis(1), entries);
  }

  static BlockPtr block_of(const Tip& tip, Phase phase, const Control& control) {
    return block_of(tip, phase, EntryKind::control, encode(control));
  }

  // As the tip's crew would make it.
  [[nodiscard]] Commit next(const Tip& tip, Chain blocks, ConsensusBlock content = {}) const {
    const Bytes voters = quorum_of(tip.roster(venue));
    content.epoch = tip.epoch;
    content.height = (content.opening ? sealed : tip).height + 1;
    content.round = tip.round + 1;
    content.parent = tip.decision;
    if (!content.failovers.empty()) {
      const Report report{
          .epoch = tip.epoch, .tenure = tip.of(first_group).term.tenure, .attempt = content.round};
      for (const auto& [voter, signature] : signatures_of(venue, voters, report))
        content.reports.push_back({.voter = voter, .report = report, .signature = signature});
    }
    if (!blocks.empty()) {
      const BlockHeader& last = blocks.back()->header;
      content.ranges = {
          {.first = tip.of(first_group).block + 1,
           .last = {.header = last,
                    .signature = venue.sign(keys_of(tip.of(first_group).term.sequencer).signing, last)}}};
    }
    return {.decision = decided_by(venue, voters, content), .blocks = std::move(blocks)};
  }

  void take(const Commit& commit) {
    EXPECT_EQ(verdict(audit_commit(venue, replica.tip(), commit)), "valid");
    replica.apply(commit);
  }

  // Begins the passage's last window, and makes two of its blocks final.
  void collect(NodeId sequencer) {
    window = sealed.window(venue, passage.reassignments);
    window.advance(venue, next(window, {}, {.failovers = {Failover{.tenure = {1}, .sequencer = sequencer}}}));
    for (const WindowStep step : {WindowStep::collect, WindowStep::halt})
      window.advance(venue, next(window, {collected.emplace_back(block_of(window, Phase::window, step))}));
  }

  void reassign() {
    Reassignment record = sealed.reassignment(venue, window.epoch, new_york);
    record.heads = {{.block = window.of(first_group).block,
                     .header = window.of(first_group).header,
                     .time = window.of(first_group).time,
                     .window_size = window.of(first_group).window_size}};
    passage.reassignments = {attested(venue, {7, 8, 9}, record)};
    collect({12});
  }

  [[nodiscard]] Commit opening(const Control& first = WindowStep::open) const {
    const Opening joint{
        .log_hash = sealed.decision, .venue_nonce = sealed.venue_nonce, .terms = window.terms()};
    Commit commit = next(window, {block_of(window, Phase::trading, first)}, {.opening = joint});
    commit.blocks.insert_range(commit.blocks.begin(), collected);
    commit.passage = passage;
    return commit;
  }

  void expect(std::string_view expected, const Tip& tip, const Commit& commit) const {
    const std::string_view found = verdict(audit_commit(venue, tip, commit));
    EXPECT_TRUE(found.contains(expected)) << "expected " << expected << ", found " << found;
  }

  // The new voters certify the change, so that their signatures are not what gives it away.
  void expect_certified(std::string_view expected, const std::function<void(ConsensusBlock&)>& change) const {
    Commit commit = opening();
    change(commit.decision.block);
    commit.decision = decided_by(venue, quorum_of(window.roster(venue)), commit.decision.block);
    expect(expected, sealed, commit);
  }

  const Time boundary = start_time + seconds(usual_epoch_seconds);
  Venue venue{three_homes(), cheap_signatures()};
  Replica replica{venue, {}};
  Go go;
  Tip before_go;
  Tip with_go;
  Tip sealed;
  Tip window;
  Chain collected;
  Passage passage;
};

TEST_F(Openings, AreTakenOnceAndOnlyAfterTheSeal) {
  const Commit commit = opening();
  expect("before the last is sealed", with_go, commit);
  take(commit);
  EXPECT_EQ(replica.tip().epoch, Epoch{1});
  EXPECT_EQ(replica.tip().height, sealed.height + 1);
  EXPECT_EQ(replica.tip().crew(venue).home, london);
  EXPECT_EQ(replica.tip().of(first_group).term.sequencer, NodeId{6});
  EXPECT_EQ(replica.handoffs().at(0).record, passage.handoff.record);
  expect("before the last is sealed", replica.tip(), commit);
  take(next(replica.tip(), {block_of(replica.tip(), Phase::trading, Uncross{})}));
}

TEST_F(Openings, AChangeToAnyByteIsRefused) {
  for (const bool reassigned : {false, true}) {
    if (reassigned) reassign();
    expect("valid", sealed, opening());
    Bytes bytes = encode(opening());
    for (u8& byte : bytes) {
      byte ^= 1U;
      const auto commit = decode<Commit>(bytes);
      EXPECT_FALSE(commit && check_commit(venue, sealed, *commit)) << "byte " << &byte - bytes.data();
      byte ^= 1U;
    }
  }
}

TEST_F(Openings, NeedAQuorumOfEachCrew) {
  Commit commit = opening();
  for (const Bytes& nodes : {Bytes{1, 2, 3}, {7, 8}}) {
    commit.decision = decided_by(venue, nodes, commit.decision.block);
    expect("a certificate is not a quorum's", sealed, commit);
  }
  for (const Bytes& nodes : {Bytes{}, {1, 2}, {1, 2, 2}, {0, 1, 2}, {7, 8, 9}}) {
    passage.handoff = attested(venue, nodes, passage.handoff.record);
    expect("a handoff is not signed by a quorum", sealed, opening());
  }
}

TEST_F(Openings, TheCertificateMustBeOfThisLogThoughSigned) {
  using Ended = HandoffRecord;
  const Ended good = passage.handoff.record;
  const std::vector<std::function<void(Ended&)>> changes{
      [](Ended& record) { ++record.epoch; },
      [](Ended& record) { record.home = london; },
      [](Ended& record) { ++record.at.value; },
      [](Ended& record) { ++record.height; },
      [](Ended& record) { record.log_hash = {}; },
      [](Ended& record) { record.seals.clear(); },
      [](Ended& record) { ++record.seals[0].block; },
      [](Ended& record) { record.seals[0].header = {}; },
      [](Ended& record) { ++record.next.epoch; },
      [](Ended& record) { record.next.home = new_york; },
      [](Ended& record) { ++record.next.version; },
      [](Ended& record) { record.next.members.pop_back(); },
      [](Ended& record) { record.next.members[1].signing_key = {}; }};
  for (const auto& change : changes) {
    Ended record = good;
    change(record);
    passage.handoff = attested(venue, {1, 2, 3}, record);
    expect("a handoff is of another log", sealed, opening());
  }
}

TEST_F(Openings, AReplicaStopsIfItsRootIsNotTheCertifiedOne) {
  HandoffRecord record = passage.handoff.record;
  record.state_root[0] ^= 1U;
  passage.handoff = attested(venue, {1, 2, 3}, record);
  expect("valid", sealed, opening());
  EXPECT_TRUE(fails_with<Failure>("end of epoch 0, with root " + to_hex(replica.state_root()),
                                  [&] { replica.apply(opening()); }));
  EXPECT_EQ(encode(replica.tip()), encode(sealed));
}

TEST_F(Openings, MustJoinTheSealedLogAndTheWholeWindow) {
  using Decided = ConsensusBlock;
  expect_certified("only by its opening", [](Decided& block) { ++block.height; });
  expect_certified("only by its opening", [](Decided& block) { block.opening->log_hash = {}; });
  expect_certified("only by its opening", [](Decided& block) { ++block.opening->venue_nonce; });
  expect_certified("only by its opening", [](Decided& block) { block.opening.reset(); });
  expect_certified("only by its opening", [](Decided& block) { block.ranges.clear(); });
  expect_certified("does not follow", [](Decided& block) { ++block.epoch; });
  expect_certified("does not follow", [&](Decided& block) { block.round = sealed.round + 1; });
  expect_certified("does not match its place", [](Decided& block) { ++block.opening->terms[0].tenure; });
  expect_certified("needs the sealed log", [](Decided& block) { block.transactions.emplace_back(); });
  expect_certified("needs the sealed log", [&](Decided& block) { block.go = go; });
  expect("must end with one opening", sealed, opening(Uncross{}));

  for (const int left_out : {0, 1}) {
    Commit commit = opening();
    commit.blocks.erase(commit.blocks.begin() + left_out);
    EXPECT_FALSE(check_commit(venue, sealed, commit));
  }
  Commit bare = opening();
  bare.passage.reset();
  expect("only by its opening", sealed, bare);
}

TEST_F(Openings, AReassignmentCarriesTheWindowToAnotherHome) {
  reassign();
  const Reassignment good = passage.reassignments[0].record;
  const auto expect_signed = [&](std::string_view expected, const Bytes& nodes,
                                 const std::function<void(Reassignment&)>& change) {
    Reassignment record = good;
    change(record);
    Commit commit = opening();
    commit.passage->reassignments = {attested(venue, nodes, record)};
    expect(expected, sealed, commit);
  };
  for (const Bytes& nodes : {Bytes{7, 8}, {1, 2, 3}, {13, 14, 15}})
    expect_signed("a reassignment is not signed", nodes, [](Reassignment&) {});
  expect_signed("wrong epoch or crew", {7, 8, 9}, [](Reassignment& record) { ++record.abandoned; });
  expect_signed("wrong epoch or crew", {7, 8, 9}, [](Reassignment& record) { ++record.next.epoch; });
  expect_signed("wrong epoch or crew", {7, 8, 9}, [](Reassignment& record) { record.next.home = {3}; });
  expect_signed("wrong epoch or crew", {7, 8, 9},
                [](Reassignment& record) { record.next.members.pop_back(); });

  take(opening());
  EXPECT_EQ(replica.tip().of(first_group).block, BlockHeight{5});
  EXPECT_EQ(replica.handoffs().at(0).opened, Epoch{2});
  EXPECT_EQ(replica.tip().crew(venue).home, new_york);
}

TEST_F(Openings, AnEpochHasOneSignedGoAndEndsAtItsTime) {
  const Time last = boundary - Duration{1};
  const auto ending = [&](const Tip& tip, Phase phase, Time time) {
    return next(tip, {block(tip, phase, time)});
  };
  expect("valid", before_go, ending(before_go, Phase::trading, boundary + seconds(1)));
  expect("keep to the epoch's boundary", before_go, ending(before_go, Phase::sealed, last));
  expect("valid", with_go, ending(with_go, Phase::trading, last - Duration{1}));
  expect("keep to the epoch's boundary", with_go, ending(with_go, Phase::trading, last));
  for (const Time time : {last - Duration{1}, boundary})
    expect("keep to the epoch's boundary", with_go, ending(with_go, Phase::sealed, time));

  expect("a second go", with_go, next(with_go, {}, {.go = go}));
  expect("not for the move that is due", before_go, next(before_go, {}, {.go = go}));
  go.readies[1].signature = {};
  expect("a ready has a bad signature", before_go,
         next(before_go, {block(before_go, Phase::trading, with_go.of(first_group).time)}, {.go = go}));
}

TEST_F(Openings, NothingFollowsASeal) {
  const BlockPtr later = block(sealed, Phase::trading, boundary);
  const Failover failover{.tenure = {2}, .sequencer = {5}};
  EXPECT_EQ(verdict(check_link(sealed.of(first_group), *later)), "a block follows a seal");
  for (const Commit& commit : {next(sealed, {later}), next(sealed, {}, {.transactions = {Transaction{}}}),
                               next(sealed, {}, {.go = go}), next(sealed, {}, {.failovers = {failover}})}) {
    EXPECT_EQ(verdict(check_shape(venue, sealed, commit.decision.block)), "something follows a seal");
    expect("only by its opening", sealed, commit);
  }
  // Consensus may need empty blocks to make the seal final, but the log does not keep them.
  EXPECT_EQ(verdict(check_shape(venue, sealed, next(sealed, {}).decision.block)), "valid");
  expect("only by its opening", sealed, next(sealed, {}));
  expect("a failover follows a seal", with_go,
         next(with_go, {std::make_shared<const Block>(forced_seal(with_go.of(first_group)))},
              {.failovers = {failover}}));
}

TEST_F(Openings, OnlyAWindowCollectsAndItNeverTrades) {
  const auto fits = [&](Phase phase, const auto&... entry) {
    return check_entries(*block_of(window, phase, entry...)).has_value();
  };
  for (const Phase phase : {Phase::window, Phase::trading}) {
    const bool collects = phase == Phase::window;
    EXPECT_EQ(fits(phase, EntryKind::packet, Bytes(48)), !collects);
    for (const EntryKind kind : {EntryKind::queued, EntryKind::halted})
      EXPECT_EQ(fits(phase, kind, Bytes(48)), collects);
    for (const WindowStep step : {WindowStep::collect, WindowStep::halt})
      EXPECT_EQ(fits(phase, Control{step}), collects);
    for (const Control& control : std::vector<Control>{Transaction{}, AdmitAccount{}, Disconnect{}, Uncross{},
                                                       Gate{}, WindowStep::open})
      EXPECT_EQ(fits(phase, control), !collects) << control.index();
    EXPECT_TRUE(fits(phase, Control{DateRoll{}}));
  }
  expect("one opening", with_go, next(with_go, {block_of(with_go, Phase::trading, WindowStep::open)}));
  expect("out of place", with_go, next(with_go, {block_of(with_go, Phase::window, WindowStep::collect)}));

  window.advance(venue, next(window, {collected.emplace_back(block_of(window, Phase::window, Uncross{}))}));
  expect("entries are malformed", sealed, opening());
}

TEST_F(Openings, AWindowHasALargestSize) {
  window.of(first_group).window_size = static_cast<u32>(max_window_size - encoded_size(Block{}));
  EXPECT_EQ(verdict(check_link(window.of(first_group), *block(window, Phase::window, boundary + seconds(1)))),
            "valid");
  ++window.of(first_group).window_size;
  EXPECT_FALSE(check_link(window.of(first_group), *block(window, Phase::window, boundary + seconds(1))));
}

}  // namespace
}  // namespace sunbook::test
