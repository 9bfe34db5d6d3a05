// When and where the book moves, and who may say so.
#include <gtest/gtest.h>

#include "core/random.hpp"
#include "epoch/go.hpp"
#include "homes.hpp"

namespace sunbook::test {
namespace {

class Schedules : public testing::Test {
 protected:
  static Time slot(u32 number) { return start_time + seconds(u64{number} * usual_epoch_seconds); }

  [[nodiscard]] Schedule schedule() const { return {genesis, plan, epoch}; }
  Outcome submit(const Action& action, Time time = start_time) {
    return amend(plan, venue, {.epoch = epoch, .time = time}, action).value();
  }
  void configure(const ConfigureEpoch& config) { EXPECT_EQ(submit(config).reason, Reason::ok); }

  void expect_move(Time time, u32 number, Time at, HomeId home) const {
    const Move move = schedule().next_move(time);
    EXPECT_EQ(move.epoch.value, number);
    EXPECT_EQ(move.at, at);
    EXPECT_EQ(move.crew.home, home);
  }

  Crew hand_over() {
    const Move move = schedule().next_move(slot(epoch.value));
    plan = schedule().after(move, 0);
    epoch = move.epoch;
    return schedule().crew();
  }

  Genesis genesis = three_homes();
  Venue venue{genesis, cheap_signatures()};
  Plan plan = Plan::first(genesis);
  Epoch epoch;
};

TEST_F(Schedules, AnEngineHoldsFromItsEpochOnInEveryHome) {
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {2}, .protocol = Protocol::npos}).reason,
            Reason::too_few_candidates);
  configure({.epoch = {2}, .home = new_york, .protocol = Protocol::sumeragi});
  for (const Protocol protocol : {Protocol::simplex, Protocol::sumeragi, Protocol::sumeragi})
    EXPECT_EQ(hand_over().protocol, protocol);
}

TEST_F(Schedules, AVoterMustProveItsVoteKey) {
  const Enrolment voter{.node = keys_of({99}).identity(*Name::from("new"), Role::voter),
                        .addresses = {.peer = Address::loopback(1)}};
  Enrolment rogue = voter;
  rogue.node.vote_key[0] ^= 1U;
  EXPECT_EQ(submit(EnrolNode{rogue}).reason, Reason::bad_key);
  std::tie(rogue.node.vote_key, rogue.node.possession) =
      std::tie(genesis.nodes[1].vote_key, genesis.nodes[1].possession);
  EXPECT_EQ(submit(EnrolNode{rogue}).reason, Reason::bad_value);
  EXPECT_EQ(submit(EnrolNode{voter}).reason, Reason::ok);
}

TEST_F(Schedules, WithoutAConfigurationTheHomesTakeTurns) {
  EXPECT_EQ(schedule().crew().members, set_of({0, 1, 2, 3, 4, 5}));
  expect_move(start_time, 1, slot(1), london);
  EXPECT_EQ(hand_over().members, set_of({6, 7, 8, 9, 10, 11}));
  EXPECT_EQ(hand_over().home, new_york);
  expect_move(slot(2), 3, slot(3), tokyo);
}

TEST_F(Schedules, AMissedDeadlineHoldsForAQuarterOfAnHour) {
  const Time deadline = slot(1) - seconds(5);
  expect_move(deadline, 1, slot(1), london);
  EXPECT_FALSE(schedule().is_late(schedule().next_move(deadline)));
  expect_move(deadline + Duration{1}, 1, slot(1) + seconds(900), london);
  EXPECT_TRUE(schedule().is_late(schedule().next_move(deadline + Duration{1})));
  expect_move(deadline + seconds(901), 1, slot(1) + seconds(1800), london);
}

TEST_F(Schedules, AHoldToTheEndOfTheSlotTurnsToTheNextHome) {
  expect_move(slot(2) - seconds(905), 1, slot(2) - seconds(900), london);
  expect_move(slot(2) - seconds(904), 2, slot(2), new_york);
  expect_move(slot(3000) - seconds(60), 3000, slot(3000), tokyo);
}

TEST_F(Schedules, AFinalGoFixesTheMoveAndThePlan) {
  plan.go = {.move = schedule().next_move(start_time)};
  expect_move(slot(9), 1, slot(1), london);
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {9}}).reason, Reason::handoff_under_way);
  EXPECT_EQ(submit(EnrolNode{newcomer(18, tokyo)}).reason, Reason::handoff_under_way);
  EXPECT_FALSE(amend(plan, venue, {}, CreateAccount{}));
}

TEST_F(Schedules, SkipsAndOverridesChangeOnlyTheirOwnEpochs) {
  configure({.epoch = {1}, .home = london, .skip = 1});
  expect_move(start_time, 2, slot(2), new_york);
  EXPECT_FALSE(schedule().is_late(schedule().next_move(slot(1))));
  configure({.epoch = {1}, .home = tokyo});
  EXPECT_EQ(plan.configs.size(), 1U);
  EXPECT_EQ(hand_over().home, tokyo);
  EXPECT_TRUE(plan.configs.empty());
  expect_move(slot(1), 2, slot(2), new_york);
}

TEST_F(Schedules, ALeapSecondPutsOffEveryLaterBoundary) {
  configure({.epoch = {2}, .home = new_york, .leap_second = 1});
  EXPECT_EQ(schedule().start_of({1}), slot(1));
  EXPECT_EQ(schedule().leap_at(slot(2) - Duration{1}), Duration{});
  for (int handoffs = 0; handoffs < 3; ++handoffs, hand_over()) {
    EXPECT_EQ(schedule().start_of({5}), slot(5) + seconds(1));
    EXPECT_EQ(schedule().leap_at(slot(2)), seconds(1));
  }
}

TEST_F(Schedules, AHomeKeepsItsLastCrewAndTheVenueItsLastVersion) {
  const NodeSet few = set_of({6, 7});
  configure({.epoch = {1}, .home = london, .version = 2, .members = few});
  EXPECT_EQ(hand_over(), (Crew{.home = london, .version = 2, .members = few}));
  EXPECT_EQ(hand_over(), (Crew{.home = new_york, .version = 2, .members = set_of({12, 13, 14, 15, 16, 17})}));
  hand_over();
  EXPECT_EQ(hand_over(), (Crew{.home = london, .version = 2, .members = few}));
}

TEST_F(Schedules, AConfigurationMustComeAnHourAheadAndMakeSense) {
  const Time last = slot(1) - seconds(3600);
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {1}}, last + Duration{1}).reason, Reason::too_late);
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {0}}).reason, Reason::too_late);
  for (const ConfigureEpoch& bad : {ConfigureEpoch{.epoch = {1}, .home = {3}},
                                    {.epoch = {1}, .skip = 2},
                                    {.epoch = {1}, .leap_second = 2}})
    EXPECT_EQ(submit(bad).reason, Reason::bad_value);
  submit(EnrolNode{newcomer(18, tokyo, Role::observer)});
  for (const Bytes& nodes : {Bytes{0, 5}, {1, 2}, {0, 1, 7}, {0, 1, 18}, {0, 1, 19}})
    EXPECT_EQ(submit(ConfigureEpoch{.epoch = {1}, .members = set_of(nodes)}).reason, Reason::bad_crew)
        << to_hex(nodes);
  EXPECT_TRUE(plan.configs.empty());
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {1}}, last).reason, Reason::ok);

  for (u32 number = max_epoch_configs; number > 0; --number) configure({.epoch = {number}});
  EXPECT_TRUE(std::ranges::is_sorted(plan.configs, {}, &ConfigureEpoch::epoch));
  EXPECT_EQ(submit(ConfigureEpoch{.epoch = {1000}}).reason, Reason::schedule_full);
}

TEST_F(Schedules, ANewNodeMustBeDistinctAndReachable) {
  EXPECT_EQ(submit(EnrolNode{newcomer(18, london)}), (Outcome{.created = 18}));
  const auto reason = [&](const std::function<void(Enrolment&)>& change) {
    Enrolment enrolment = newcomer(19, london);
    change(enrolment);
    return submit(EnrolNode{enrolment}).reason;
  };
  EXPECT_EQ(reason([](Enrolment& one) { one.node.name = *Name::from("node3"); }), Reason::name_taken);
  EXPECT_EQ(reason([](Enrolment& one) { one.node.name = *Name::from("new18"); }), Reason::name_taken);
  const std::vector<std::function<void(Enrolment&)>> faults{
      [](Enrolment& one) { one.node.name = {}; },
      [](Enrolment& one) { one.node.home = {3}; },
      [](Enrolment& one) { one.node.role = static_cast<Role>(4); },
      [](Enrolment& one) { one.node.role = Role::standby; },
      [](Enrolment& one) { one.node.signing_key = keys_of({18}).signing.public_key; },
      [](Enrolment& one) { one.node.signing_key = key_of(admin).public_key; },
      [](Enrolment& one) { one.node.exchange_key = {}; },
      [](Enrolment& one) { one.addresses.peer = {}; },
      [](Enrolment& one) { one.addresses.second = Address::loopback(0); },
      [](Enrolment& one) { one.addresses.orders = Address::loopback(2); }};
  for (const auto& fault : faults) EXPECT_EQ(reason(fault), Reason::bad_value) << &fault - faults.data();
  EXPECT_EQ(plan.enrolled.size(), 1U);

  plan.enrolled.resize(max_nodes - 19, newcomer(18, london));
  EXPECT_EQ(submit(EnrolNode{newcomer(19, london)}), (Outcome{.created = max_nodes - 1}));
  EXPECT_EQ(submit(EnrolNode{newcomer(20, london)}).reason, Reason::nodes_full);
}

// Goes through every attempt of every epoch.
std::pair<u32, Time> search(const Genesis& genesis, const Plan& plan, Epoch now, Time time) {
  const Leads leads = Leads::of(genesis);
  const auto config_of = [&](u32 epoch) {
    const auto found = std::ranges::find(plan.configs, Epoch{epoch}, &ConfigureEpoch::epoch);
    return found != plan.configs.end() ? *found : ConfigureEpoch{};
  };
  const auto start_after = [&](u32 epoch, Time start) {
    return start + seconds(genesis.epoch_seconds + config_of(epoch + 1).leap_second);
  };
  Time start = genesis.epoch_origin + seconds(u64{now.value} * genesis.epoch_seconds + plan.leap_seconds);
  for (u32 epoch = now.value + 1;; ++epoch) {
    start = start_after(epoch - 1, start);
    if (config_of(epoch).skip != 0) continue;
    for (Time at = start; at == start || at + leads.hold <= start_after(epoch, start); at = at + leads.hold) {
      if (time + leads.deadline <= at) return {epoch, at};
    }
  }
}

TEST_F(Schedules, TheNextMoveIsTheOneThatASearchFinds) {
  Random random(1);
  for (int round = 0; round < 300; ++round) {
    genesis.epoch_seconds = std::array{3U, 4U, 7U, 60U, usual_epoch_seconds, 100'000U}[random.below(6)];
    epoch = {random.below(50)};
    plan = {.leap_seconds = random.below(3)};
    const u32 span = random.percent(70) ? 6 : 250;
    for (u32 ahead = 1; ahead <= span; ++ahead) {
      if (random.percent(40))
        plan.configs.push_back({.epoch = epoch + ahead,
                                .skip = static_cast<u8>(random.percent(40)),
                                .leap_second = static_cast<u8>(random.percent(50))});
    }
    for (int probe = 0; probe < 10; ++probe) {
      Time time = start_time +
                  seconds(u64{epoch.value + random.below(u64{span} * 2)} * genesis.epoch_seconds) +
                  millis(random.below(u64{genesis.epoch_seconds} * 1000));
      if (probe % 2 == 1)
        time = schedule().next_move(time).at - schedule().leads().deadline + Duration{random.below(2)};
      const Move move = schedule().next_move(time);
      ASSERT_EQ(std::pair(move.epoch.value, move.at), search(genesis, plan, epoch, time))
          << "round " << round;
    }
  }
}

class Gos : public Schedules {
 protected:
  [[nodiscard]] Go go(const Bytes& nodes) const {
    return go_with(venue, schedule().next_move(now), now, nodes);
  }
  [[nodiscard]] std::string_view check(const Go& one) const {
    return verdict(check_go(venue, schedule(), now, one));
  }

  Venue venue{genesis, cheap_signatures()};
  Time now = slot(1) - seconds(10);
  const Bytes enough{6, 7, 8, 10, 11};
};

TEST_F(Gos, NeedAQuorumAndBothSequencingNodes) {
  for (u32 subset = 0; subset < 64; ++subset) {
    Bytes nodes;
    for (u8 place = 0; place < 6; ++place) {
      if ((subset >> place & 1U) != 0) nodes.push_back(6 + place);
    }
    const bool sound = (subset & 0b100001U) == 0b100001U && nodes.size() >= 5;
    EXPECT_EQ(check(go(nodes)), sound ? "valid" : "too few of the next crew are ready") << to_hex(nodes);
  }
  configure({.epoch = {1}, .home = london, .members = set_of({6, 7})});
  EXPECT_EQ(check(go({6, 7})), "valid");
}

TEST_F(Gos, AreTakenOnlyBetweenTheLeadAndTheDeadline) {
  const Move move = schedule().next_move(now);
  for (const auto& [lead, sound] : {std::pair{seconds(10) + Duration{1}, false},
                                    {seconds(10), true},
                                    {seconds(5), true},
                                    {seconds(5) - Duration{1}, false}}) {
    now = move.at - lead;
    EXPECT_EQ(check(go_with(venue, move, now, enough)),
              sound ? "valid" : "a go is not for the move that is due");
  }
}

TEST_F(Gos, CountOnlyFreshReadiesOfDistinctMembersForThatMove) {
  constexpr std::string_view misplaced = "a go has a ready that is stale or out of place";
  for (const Bytes& nodes :
       {Bytes{6, 7, 8, 8, 11}, {6, 8, 7, 9, 11}, {1, 6, 7, 8, 9, 11}, {6, 7, 8, 9, 11, 200}})
    EXPECT_EQ(check(go(nodes)), misplaced) << to_hex(nodes);
  for (Time Ready::* field : {&Ready::time, &Ready::followed}) {
    for (const Duration off : {seconds(3), seconds(3) + Duration{1}}) {
      for (const Time then : {now - off, now + off}) {
        Go changed = go(enough);
        changed.readies[2].ready.*field = then;
        EXPECT_EQ(check(changed), off == seconds(3) ? "valid" : misplaced);
      }
    }
  }
  Go other = go(enough);
  other.readies[0].ready.move.at = slot(1) + seconds(900);
  EXPECT_EQ(check(other), misplaced);
}

TEST_F(Gos, WaitForEveryNewMember) {
  submit(EnrolNode{newcomer(18, london)});
  venue.learn(plan.enrolled);
  configure({.epoch = {1}, .home = london, .members = set_of({6, 7, 8, 9, 11, 18})});
  EXPECT_EQ(check(go({6, 7, 8, 9, 11})), "a new member of the crew is not ready");
  EXPECT_EQ(check(go({6, 7, 8, 11, 18})), "valid");
}

TEST_F(Gos, AreMadeOfTheReadiesThatCount) {
  ReadyBook book(venue);
  Go whole = go(enough);
  const SignedReady last = whole.readies.back();
  whole.readies.back().signature = {};
  for (const SignedReady& ready : whole.readies) EXPECT_EQ(book.add(ready), ready.node != last.node);
  EXPECT_FALSE(book.go(schedule(), now));
  book.add(last);
  book.add(go({1}).readies[0]);
  EXPECT_EQ(encode(book.go(schedule(), now).value()), encode(go(enough)));
  EXPECT_FALSE(book.go(schedule(), now + seconds(4)));
}

}  // namespace
}  // namespace sunbook::test
