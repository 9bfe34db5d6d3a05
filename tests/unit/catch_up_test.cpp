// What a node makes of peers that boast, or that take their time.
#include "replication/catch_up.hpp"

#include <gtest/gtest.h>

#include <ranges>
#include "sim/world.hpp"

namespace sunbook::test {
namespace {

constexpr NodeId sequencer{0};
constexpr NodeId liar{1};
constexpr NodeId honest{2};
constexpr NodeId also_honest{3};
constexpr NodeId observer{6};
constexpr Height own{100};
constexpr Height boast{u64{1} << 60U};

// The fourth voter's.
class CatchingUp : public testing::Test, PeerSender {
 protected:
  void send(NodeId to, const PeerMessage& message) override {
    asked.emplace_back(to, std::get<Fetch>(message));
  }
  void flush() override {}

  // The peers repeat their word, and whoever is asked sends just enough to stay in favour.
  void pass(Duration span) {
    for (const Time end = now + span; now < end; now = now + millis(1)) {
      for (const auto& [node, status] : words) catch_up.hear(node, status, now);
      catch_up.tick(own, now);
      if (asked.empty()) continue;
      const auto& [source, fetch] = asked.back();
      if (std::exchange(serving, fetch.request) != fetch.request) served = 0;
      catch_up.receive(source,
                       {.request = fetch.request, .size = 4U << 20U, .offset = served, .bytes = slice}, now);
      served += slice.size();
    }
  }

  sim::World world{1, {.observers = 1}};
  Membership membership{.venue = world.venue, .self = {4}};
  Drops drops;
  PeerContext context{.membership = membership, .venue = world.venue, .sender = *this, .drops = drops};
  CatchUp catch_up{context, {.snapshot_gap = 1000}};
  Time now = sim::start_time;
  std::map<NodeId, Status> words;
  std::vector<std::pair<NodeId, Fetch>> asked;
  Bytes slice = Bytes(max_slice);
  u64 serving = 0;
  u64 served = 0;
};

TEST_F(CatchingUp, NoSnapshotIsFetchedOnTheWordOfOneVoterAndAnObserver) {
  words[liar] = words[observer] = {.height = boast, .first = boast, .snapshot = boast};
  pass(seconds(1));
  EXPECT_TRUE(asked.empty());
  words[honest] = {.height = {5000}, .first = {4000}, .snapshot = {4500}};
  pass(millis(50));
  ASSERT_FALSE(asked.empty());
  EXPECT_TRUE(std::holds_alternative<LatestSnapshot>(asked.back().second.item));
}

TEST_F(CatchingUp, ASlowSourceGivesWayToAnother) {
  for (const Status& lie :
       {Status{.height = boast}, Status{.height = boast, .first = boast, .snapshot = boast}}) {
    words = {{liar, lie}, {sequencer, lie}};
    pass(seconds(1));
    ASSERT_FALSE(asked.empty());
    words = {{liar, lie}, {honest, {.height = own + 1}}};
    asked.clear();
    pass(seconds(3));
    EXPECT_TRUE(std::ranges::contains(std::views::keys(asked), honest));
  }
}

TEST_F(CatchingUp, OnlyVotersThatAreStillHeardMakeANodeDoubtItsLog) {
  words[liar] = words[sequencer] = words[observer] = {.height = boast};
  words[honest] = {.height = own};
  pass(millis(10));
  EXPECT_TRUE(catch_up.is_current(own, 16, now));
  words[also_honest] = {.height = own + 17};
  pass(millis(10));
  EXPECT_FALSE(catch_up.is_current(own, 16, now));
  words.erase(liar);
  pass(seconds(1));
  EXPECT_TRUE(catch_up.is_current(own, 16, now));
}

}  // namespace
}  // namespace sunbook::test
