#include "peer/peer_link.hpp"

#include <gtest/gtest.h>

#include <ranges>

#include "chain.hpp"
#include "core/random.hpp"

namespace sunbook::test {
namespace {

// One process of one node, which keeps all that it sends and hears.
class End final : public DatagramSink, PeerLink::Handler {
 public:
  End(const Venue& venue, NodeId self, u8 life, std::optional<NodeKeys> keys = {})
      : membership{.venue = venue,
                   .self = self,
                   .keys = keys.value_or(keys_of(self)),
                   .addresses = std::vector<NodeAddresses>(venue.genesis().nodes.size())},
        link(membership, Secret{self.value, life}, {}, *this, drops) {}

  std::vector<Bytes> tick(Time now) {
    link.tick(now);
    link.outlet().flush();
    return std::exchange(unsent_, {});
  }

  std::vector<Bytes> say(const PeerMessage& message) {
    link.outlet().send(peer(), message);
    link.outlet().flush();
    return std::exchange(unsent_, {});
  }

  void hear(const std::vector<Bytes>& datagrams, Time now) {
    for (const Bytes& bytes : datagrams) link.receive(std::array{Datagram{.bytes = bytes}}, *this, now);
  }

  [[nodiscard]] NodeId peer() const { return {static_cast<u8>(1 - membership.self.value)}; }
  [[nodiscard]] std::optional<Drop> trouble() const { return link.handshake(peer()).trouble(); }

  Membership membership;
  Drops drops;
  PeerLink link;
  std::vector<Bytes> sent;
  std::vector<Bytes> heard;  // messages, encoded
  u32 keys_given = 0;

 private:
  void send(std::span<const Datagram> datagrams) override {
    for (const Datagram& datagram : datagrams) {
      EXPECT_LE(datagram.bytes.size(), max_datagram);
      unsent_.push_back(sent.emplace_back(std::from_range, datagram.bytes));
    }
  }
  void on_message(NodeId from, const PeerMessage& message, Time /*now*/) override {
    EXPECT_EQ(from, peer());
    heard.push_back(encode(message));
  }
  void on_key(NodeId /*peer*/, const TagKey& /*key*/) override { ++keys_given; }

  std::vector<Bytes> unsent_;
};

class Links : public testing::Test {
 protected:
  void meet(End& one, End& other, u32 loss_percent = 0) {
    for (int round = 0; round < 100; ++round) {
      now = now + millis(20);
      for (const auto& [from, to] : {std::pair{&one, &other}, {&other, &one}}) {
        const std::vector<Bytes> datagrams = from->tick(now);
        if (!random.percent(loss_percent)) to->hear(datagrams, now);
      }
    }
  }

  bool gets_through(End& from, End& to) {
    const PeerMessage message = Status{.height = {random.next()}};
    to.hear(from.say(message), now);
    return std::ranges::count(to.heard, encode(message)) == 1;
  }

  void expect_refused(End& stranger, Drop reason) {
    meet(a, stranger);
    EXPECT_EQ(a.keys_given + stranger.keys_given, 0U);
    EXPECT_EQ(a.trouble(), reason);
    EXPECT_GT(a.drops.of(reason), 0U);
    meet(a, b);
    EXPECT_TRUE(gets_through(b, a));
    EXPECT_FALSE(a.trouble());
  }

  PeerMessage large(size_t size) {
    payload.resize(size);
    expand({encode(random.next())}, payload);
    return ConsensusMessage{.bytes = payload};
  }

  Venue venue = venue_with_voters(1);
  Random random{1};
  Time now = start_time;
  End a{venue, {0}, 1};
  End b{venue, {1}, 1};
  Bytes payload;
};

TEST_F(Links, AHandshakeEndsAndSurvivesLoss) {
  EXPECT_FALSE(gets_through(a, b));
  for (u8 life = 2; life < 40; ++life) {
    End one(venue, {0}, life);
    End other(venue, {1}, life);
    meet(one, other, 40);
    EXPECT_TRUE(gets_through(one, other) && gets_through(other, one)) << +life;
    const size_t sent = one.sent.size() + other.sent.size();
    meet(one, other);
    EXPECT_EQ(one.sent.size() + other.sent.size(), sent);
    EXPECT_EQ(one.keys_given + other.keys_given, 2U);
  }
}

TEST_F(Links, AnotherGenesisIsRefused) {
  const Venue other = venue_with_voters(1, {.orders = 5});
  End stranger(other, {1}, 1);
  expect_refused(stranger, Drop::wrong_genesis);
}

TEST_F(Links, AKeyThatTheGenesisDoesNotListIsRefused) {
  End stranger(venue, {1}, 1, keys_of({7}));
  expect_refused(stranger, Drop::bad_tag);
}

TEST_F(Links, AnotherVersionIsRefusedWhateverFollowsIt) {
  for (const int version : {peer_version - 1, peer_version + 1}) {
    Bytes hello = encode(PeerHeader{.channel = Channel::hello, .from = {1}});
    append(hello, std::array{static_cast<u16>(version), static_cast<u16>(version)});
    append(hello, venue.id());
    hello.resize(hello.size() + 100);
    a.hear({hello}, now);
    EXPECT_EQ(a.trouble(), Drop::wrong_version);
  }
  EXPECT_EQ(a.drops.of(Drop::wrong_version), 2U);
}

TEST_F(Links, ADatagramIsTakenOnceAndOnlyUnchanged) {
  meet(a, b);
  const Bytes good = b.say(Status{}).at(0);
  for (size_t bit = 0; bit < good.size() * 8; ++bit) {
    Bytes bad = good;
    bad[bit / 8] ^= static_cast<u8>(1U << (bit % 8));
    a.hear({bad, Bytes(std::from_range, std::span(good).first(bit / 8))}, now);
  }
  EXPECT_TRUE(a.heard.empty());
  a.hear({good, good}, now);
  EXPECT_EQ(a.heard.size(), 1U);
  EXPECT_EQ(a.drops.of(Drop::replayed), 1U);
}

TEST_F(Links, OldHellosDoNotBringBackASenderThatHasRestarted) {
  meet(a, b);
  ASSERT_TRUE(gets_through(b, a));
  End again(venue, {1}, 2);
  meet(a, again);
  EXPECT_EQ(a.keys_given, 2U);
  a.hear(b.sent, now);
  EXPECT_EQ(a.keys_given, 2U);
  EXPECT_EQ(a.heard.size(), 1U);
  EXPECT_FALSE(gets_through(b, a));
  EXPECT_TRUE(gets_through(again, a) && gets_through(a, again));
}

TEST_F(Links, ARecordingIsNothingToAReceiverThatHasRestarted) {
  meet(a, b);
  ASSERT_TRUE(gets_through(b, a));
  const std::vector<Bytes> recording = b.sent;
  End again(venue, {0}, 2);
  again.hear(recording, now);
  EXPECT_EQ(again.keys_given, 0U);
  meet(again, b);
  again.hear(recording, now);
  EXPECT_TRUE(again.heard.empty());
  EXPECT_TRUE(gets_through(b, again) && gets_through(again, b));
}

TEST_F(Links, FragmentsMakeAMessageInAnyOrder) {
  meet(a, b);
  std::vector<size_t> sizes(std::from_range, std::views::iota(size_t{1370}, size_t{1390}));
  sizes.append_range(std::array{2 * max_slice - 9, 2 * max_slice - 8, max_peer_message - 9});
  for (const size_t size : sizes) {
    const PeerMessage message = large(size);
    std::vector<Bytes> datagrams = b.say(message);
    std::ranges::reverse(datagrams);
    a.hear(datagrams, now);
    EXPECT_TRUE(std::exchange(a.heard, {}) == std::vector<Bytes>{encode(message)}) << size;
  }
}

TEST_F(Links, TheFragmentsOfARepeatedMessageAddUp) {
  meet(a, b);
  const PeerMessage message = large(3 * max_slice);
  for (size_t kept = 0; kept < 4; ++kept) {
    EXPECT_TRUE(a.heard.empty());
    a.hear({b.say(message).at(kept)}, now);
  }
  EXPECT_TRUE(a.heard == std::vector<Bytes>{encode(message)});
}

TEST_F(Links, FragmentsThatMakeNoFitMessageAreDropped) {
  meet(a, b);
  a.hear(b.say(large(max_peer_message)), now);
  const u64 before = a.drops.of(Drop::malformed);
  EXPECT_GT(before, 0U);
  const Bytes status = encode(PeerMessage{Status{}});
  a.hear(b.say(Fragment{.size = 4, .bytes = status}), now);
  a.hear(b.say(Frame{.bytes = ByteView(payload).first(2 * max_slice)}), now);
  EXPECT_EQ(a.drops.of(Drop::malformed), before + 2);
  EXPECT_TRUE(a.heard.empty());
}

}  // namespace
}  // namespace sunbook::test
