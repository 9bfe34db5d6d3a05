// The sequencer's answers to single datagrams, without the client library.
#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

class Packets : public testing::Test {
 protected:
  struct Answer {
    Address to;
    ResponseHeader header;
    Bytes bytes;
  };

  Packets() { world.run_for(millis(5)); }

  [[nodiscard]] SessionKeys keys(u16 epoch) const {
    SessionSetup setup = session;
    setup.epoch = {epoch};
    return first_keys(setup);
  }

  [[nodiscard]] Bytes request(u64 number, const Message& message, u16 epoch = 0) const {
    return make_request({.session = session.id, .epoch = epoch, .number = {number}}, {&message, 1},
                        keys(epoch).request);
  }

  std::vector<Answer> ask(const Bytes& bytes, const Address& from, Duration waited = {}) {
    const u16 epoch = load<RequestHeader>(bytes.data()).epoch;
    std::vector<Answer> answers;
    for (const Packet& sent : world.inject(bytes, from, waited)) {
      if (sent.from != world.primary.config.listen.orders) continue;
      const ResponseHeader header = Response::open(sent.bytes, keys(epoch).response).value().header();
      // In its own epoch a session is also told of the next, whenever that is due.
      if (header.kind != ResponseKind::notice || epoch != 0) answers.push_back({sent.to, header, sent.bytes});
    }
    return answers;
  }

  void expect_notice(const Bytes& bytes, ResponseKind kind, u64 expected_packet, Duration waited = {}) {
    const u64 logged = world.counters().packets;
    const auto answers = ask(bytes, home, waited);
    ASSERT_EQ(answers.size(), 1U);
    EXPECT_EQ(answers[0].header.kind, kind);
    EXPECT_EQ(answers[0].header.packet.value, expected_packet);
    EXPECT_EQ(answers[0].header.record.value, 0U);
    EXPECT_LE(answers[0].bytes.size(), bytes.size());
    EXPECT_EQ(world.counters().packets, logged);
  }

  World world;
  AccountId account = world.add_account();
  SessionSetup session = world.open_session(account);
  Address home = Address::loopback(500);
  Address elsewhere = Address::loopback(501);
};

TEST_F(Packets, TheFrameLeavesBeforeTheResponse) {
  ask(request(1, Message::heartbeat({})), home);  // which draws the notice of the next epoch
  const Bytes bytes = request(2, buy(1, 100, 5));
  const auto sent = world.inject(bytes, home);
  ASSERT_EQ(sent.size(), 2U);
  EXPECT_EQ(sent[0].to, world.voter.config.listen.peer);
  EXPECT_TRUE(std::ranges::contains_subrange(sent[0].bytes, bytes));
  EXPECT_EQ(sent[1].to, home);
}

TEST_F(Packets, ADuplicateIsAnsweredFromHistoryAndOnlyToTheSessionsAddress) {
  const Bytes bytes = request(1, buy(1, 100, 5));
  const auto first = ask(bytes, home);
  const auto again = ask(bytes, elsewhere);
  ASSERT_EQ(again.size(), 1U);
  EXPECT_EQ(again[0].bytes, first.at(0).bytes);
  EXPECT_EQ(again[0].to, home);
  EXPECT_EQ(world.counters().packets, 1U);
}

TEST_F(Packets, AGapIsToldWhichNumberIsExpected) {
  ask(request(1, buy(1, 100, 5)), home);
  expect_notice(request(3, buy(2, 100, 5)), ResponseKind::wrong_number, 2);
}

TEST_F(Packets, AnotherEpochIsRefused) {
  const Bytes bytes = request(1, buy(1, 100, 5), 7);
  const auto answers = ask(bytes, home);
  ASSERT_EQ(answers.size(), 2U);
  EXPECT_EQ(answers[0].header.kind, ResponseKind::wrong_epoch);
  EXPECT_EQ(answers[0].header.record.value, 0U);
  EXPECT_LE(answers[0].bytes.size(), bytes.size());
  EXPECT_EQ(answers[1].header.kind, ResponseKind::notice);

  // A notice is larger than the request, so replays must not draw one each.
  size_t notices = 0;
  for (int i = 0; i < 100; ++i) notices += ask(bytes, elsewhere).size() - 1;
  EXPECT_LE(notices, 2U);
  EXPECT_EQ(world.counters().packets, 0U);
}

TEST_F(Packets, ALatePacketIsBusyAndKeepsItsNumber) {
  const Bytes bytes = request(1, buy(1, 100, 5));
  expect_notice(bytes, ResponseKind::busy, 1, millis(76));
  EXPECT_EQ(ask(bytes, home, millis(75)).at(0).header.kind, ResponseKind::records);
}

TEST_F(Packets, AClosedSessionIsToldSoOnceThatIsFinal) {
  world.voter.pause();
  world.submit(world.primary, {world.next_transaction(account, CloseSession{session.id})});
  world.run_for(millis(10));
  expect_notice(request(1, buy(1, 100, 5)), ResponseKind::busy, 1);
  world.voter.resume();
  world.run_for(millis(100));
  expect_notice(request(1, buy(1, 100, 5)), ResponseKind::closed, 1);
}

TEST_F(Packets, AnyChangedBitIsDroppedAndCounted) {
  const Bytes good = request(1, buy(1, 100, 5));
  for (size_t bit = 0; bit < good.size() * 8; ++bit) {
    Bytes bad = good;
    bad[bit / 8] ^= static_cast<u8>(1U << (bit % 8));
    EXPECT_TRUE(world.inject(bad, home).empty()) << bit;
  }
  const SequencerCounters counters = world.counters();
  EXPECT_EQ(counters.dropped_unknown_session, 32U);
  EXPECT_EQ(counters.dropped_malformed,
            6U + 8 + 64);  // two bits of the count are flags, which the tag covers
  EXPECT_EQ(counters.dropped_bad_tag, good.size() * 8 - 110);
  EXPECT_EQ(ask(good, home).at(0).header.kind, ResponseKind::records);
}

TEST_F(Packets, AReplayedPollCannotDrawTheSessionAway) {
  const Bytes poll = request(1000, Message::poll({1}, {1}));
  const auto answers = ask(poll, home);
  ASSERT_EQ(answers.size(), 3U);
  EXPECT_EQ(answers[0].header.kind, ResponseKind::records);
  EXPECT_EQ(answers[1].header.kind, ResponseKind::final_mark);
  EXPECT_EQ(answers[2].header.kind, ResponseKind::status);
  for (const bool restarted : {false, true}) {
    if (restarted) {
      restart(world.primary);
      world.run_until("a new tenure", [&] { return world.primary.leading(); });
    }
    const auto replayed = ask(poll, elsewhere);
    ASSERT_EQ(replayed.size(), 1U);
    EXPECT_EQ(replayed[0].header.kind, ResponseKind::stale_poll);
    EXPECT_LE(replayed[0].bytes.size(), poll.size());
  }
}

TEST_F(Packets, AFloodOfPollsIsCutOff) {
  for (u64 number = 1; number <= 1000; ++number) ask(request(number, Message::poll({1}, {1})), home);
  EXPECT_EQ(world.counters().polls, 101U);
}

TEST_F(Packets, ASessionFarOverItsRateIsNotLogged) {
  session = world.open_session(account, 0, 1);
  for (u64 number = 1; number <= 1000; ++number) ask(request(number, Message::heartbeat({})), home);
  EXPECT_EQ(world.counters().packets, 201U);
  world.run_for(millis(10));
  ask(request(202, Message::cancel_all()), home);
  EXPECT_EQ(world.counters().packets, 202U);
}

}  // namespace
}  // namespace sunbook::test
