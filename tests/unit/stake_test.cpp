#include <gtest/gtest.h>
#include "homes.hpp"
#include "stake/election.hpp"
#include "stake/pacing.hpp"

namespace sunbook::test {

namespace {

// Thirty voters in one home, none of which has stake yet.
class Stakes : public testing::Test {
 protected:
  static Genesis crowded() {
    Genesis genesis{.time = start_time,
                    .sumeragi = {.period_ms = 1000,
                                 .commit_window_ms = 100,
                                 .reveal_window_ms = 100,
                                 .max_validators = 20,
                                 .evidence_horizon_ms = 16'000,
                                 .activation_lag_ms = 200,
                                 .slashing_delay_ms = 30'000}};
    for (u8 node = 0; node < 30; ++node) genesis.nodes.push_back(keys_of({node}).identity({}, Role::voter));
    return genesis;
  }
  static PublicKey key(u32 staker) { return sim::staker_key(staker).public_key; }

  Reason decree(const Decree& what) { return stake::enact(electorate, venue.genesis().nodes, what, {}); }
  void seat(u8 voter, u64 amount, std::optional<u32> owner = {}) {
    ASSERT_EQ(decree({StakeGrant{key(owner.value_or(voter)), amount, {voter}}}), Reason::ok);
  }
  Reason file(const Filing& filing) {
    const Reason reason = stake::screen(venue, *electorate, filing, place);
    stake::follow(electorate, venue, roster, {&filing, 1}, place, place.time);
    return reason;
  }
  Reason order(u32 staker, StakeMove move, u8 voter, u64 amount) {
    return file(SignedStakeOrder{
        {key(staker), electorate->find_staker(key(staker))->nonce + 1, move, {voter}, amount}});
  }
  void pass(u64 ms) {
    for (const Time end = place.time + millis(ms); place.time < end; ++place.round) {
      place.time = place.time + millis(100);
      stake::follow(electorate, venue, roster, {}, place, place.time);
    }
  }
  [[nodiscard]] stake::Election election() const { return elect(*electorate, {}, {}); }
  [[nodiscard]] u64 free_of(u32 staker) const { return electorate->find_staker(key(staker))->free; }

  Venue venue{crowded(), cheap_signatures()};
  Roster roster{.voters = {{0}, {1}, {2}, {3}}, .protocol = Protocol::npos};
  stake::ElectoratePtr electorate = stake::found(venue.genesis());
  stake::Place place{.time = start_time};
};

TEST_F(Stakes, AnElectionNeedsFourWithTheLeastBond) {
  for (u8 voter = 0; voter < 4; ++voter) seat(voter, voter == 3 ? 999 : 1000);
  ASSERT_EQ(decree({StakeGrant{key(99), 5000}}), Reason::ok);
  EXPECT_EQ(order(99, StakeMove::nominate, 3, 5000), Reason::ok);
  EXPECT_TRUE(election().winners.empty());
  seat(3, 1);
  EXPECT_EQ(election().winners.size(), 4U);
  EXPECT_EQ(election().stake_of({3}), 1333U) << "the nominator is a quarter of the whole";
}

TEST_F(Stakes, TheSeatsGoByStakeWithABandAndALimitForEachOwner) {
  for (u8 voter = 0; voter < 7; ++voter) seat(voter, 9000, 77);
  for (u8 voter = 7; voter < 22; ++voter) seat(voter, 2000);
  seat(22, 1899);
  EXPECT_EQ(election().winners.size(), 20U);
  EXPECT_EQ(election().stake_of({4}), 9000U);
  EXPECT_EQ(election().stake_of({5}), 0U);
  seat(22, 1);
  seat(23, 1900);
  EXPECT_EQ(election().winners.size(), 21U);
  EXPECT_EQ(election().stake_of({22}), 1900U);
}

TEST_F(Stakes, AResultWaitsOutItsLagAndTooFewLeaveTheLastStanding) {
  for (u8 voter = 0; voter < 4; ++voter) seat(voter, 1000);
  pass(1200);
  EXPECT_TRUE(electorate->homes.front().active.winners.empty());
  pass(100);
  EXPECT_EQ(electorate->homes.front().active.winners.size(), 4U);
  EXPECT_EQ(order(0, StakeMove::unbond, 0, 1000), Reason::ok);
  pass(3000);
  stake::hand_over(electorate, Protocol::npos, place.time);
  pass(60'000);
  EXPECT_EQ(electorate->homes.front().active.stake_of({0}), 1000U);
  EXPECT_EQ(free_of(0), 0U) << "what still votes stays slashable";
}

TEST_F(Stakes, BadOrdersAndGrantsChangeNothing) {
  seat(0, 1000);
  ASSERT_EQ(decree({StakeGrant{key(9), 50}}), Reason::ok);
  pass(100);
  const Bytes before = encode(electorate);
  EXPECT_EQ(order(9, StakeMove::bond, 0, 1), Reason::not_allowed);
  EXPECT_EQ(order(9, StakeMove::nominate, 1, 1), Reason::not_a_candidate);
  EXPECT_EQ(order(9, StakeMove::nominate, 0, 51), Reason::insufficient_funds);
  EXPECT_EQ(order(9, StakeMove::nominate, 0, 0), Reason::bad_value);
  EXPECT_EQ(order(9, StakeMove::unbond, 0, 1), Reason::insufficient_funds);
  EXPECT_EQ(file(SignedStakeOrder{{key(9), 2, StakeMove::nominate, {0}, 1}}), Reason::bad_nonce);
  EXPECT_EQ(file(SignedStakeOrder{{key(8), 1, StakeMove::nominate, {0}, 1}}), Reason::unknown_account);
  EXPECT_EQ(decree({StakeGrant{key(9), 1, {0}}}), Reason::not_allowed);
  EXPECT_EQ(decree({StakeGrant{key(9), 1, {30}}}), Reason::not_a_candidate);
  EXPECT_EQ(decree({StakeGrant{key(9), most_stake}}), Reason::supply_overflow);
  EXPECT_EQ(decree({Tune{2, 0}}), Reason::bad_value);
  EXPECT_EQ(decree({Pardon{}}), Reason::bad_evidence);
  EXPECT_EQ(encode(electorate), before);
}

TEST_F(Stakes, StakeThatLeavesIsSlashedForWhatCameBeforeAndThenFreed) {
  for (u8 voter = 0; voter < 6; ++voter) seat(voter, 1000);
  pass(2000);
  const u64 offence = place.round;
  for (u8 voter = 0; voter < 2; ++voter) EXPECT_EQ(order(voter, StakeMove::unbond, voter, 1000), Reason::ok);
  pass(2000);
  stake::hand_over(electorate, Protocol::npos, place.time);
  pass(13'000);
  EXPECT_EQ(file(Indictment{{.voter = {0}, .round = offence}}), Reason::ok);
  EXPECT_EQ(file(Indictment{{.voter = {0}, .round = offence + 1}}), Reason::already_done);
  EXPECT_EQ(file(Indictment{{.voter = {2}, .epoch = {1}, .round = offence}}), Reason::too_soon);
  EXPECT_EQ(free_of(1), 0U);
  pass(6000);
  EXPECT_EQ(file(Indictment{{.voter = {2}, .round = offence}}), Reason::too_old);
  EXPECT_EQ(std::pair(free_of(0), free_of(1)), (std::pair<u64, u64>{0, 1000}));
  pass(25'000);
  EXPECT_EQ(std::tuple(free_of(0), electorate->burnt, electorate->case_count),
            (std::tuple<u64, u64, u64>{900, 100, 1}));
}

TEST_F(Stakes, AVoterIsSlashedOnceHoweverOftenItOffends) {
  for (u8 voter = 0; voter < 6; ++voter) seat(voter, 1000);
  pass(2000);
  EXPECT_EQ(order(0, StakeMove::unbond, 0, 1000), Reason::ok);
  pass(2000);
  stake::hand_over(electorate, Protocol::npos, place.time);
  for (int offences = 0; offences < 4; ++offences, ++place.epoch) {
    EXPECT_EQ(file(Indictment{{.voter = {0}, .epoch = place.epoch, .round = place.round}}), Reason::ok);
    pass(20'000);
  }
  EXPECT_EQ(free_of(0), 900U);
}

TEST_F(Stakes, APardonCoversNothingLater) {
  pass(100);
  EXPECT_EQ(file(Indictment{{.round = 1}}), Reason::ok);
  EXPECT_EQ(decree({Pardon{electorate->cases.front().id}}), Reason::ok);
  EXPECT_EQ(file(Indictment{{.round = 1}}), Reason::already_done);
  EXPECT_EQ(file(Indictment{{.round = 2}}), Reason::ok);
}

TEST_F(Stakes, ALongStopAgesNoEvidenceAndFreesNoStake) {
  for (u8 voter = 0; voter < 6; ++voter) seat(voter, 1000);
  EXPECT_EQ(order(0, StakeMove::unbond, 0, 1000), Reason::ok);
  pass(4000);
  stake::hand_over(electorate, Protocol::npos, place.time);
  const u64 offence = place.round - 20;
  place.time = place.time + seconds(3600);
  pass(100);
  EXPECT_EQ(free_of(0), 0U);
  EXPECT_EQ(file(Indictment{{.voter = {1}, .round = offence}}), Reason::ok);
  pass(19'000);
  EXPECT_EQ(free_of(0), 1000U);
}

TEST_F(Stakes, AnElectionTakesEffectThoughEpochsAreShorterThanItsLag) {
  for (u8 voter = 0; voter < 4; ++voter) seat(voter, 1000);
  for (int epochs = 0; epochs < 4; ++epochs, pass(100))
    stake::hand_over(electorate, Protocol::npos, place.time);
  EXPECT_EQ(electorate->homes.front().active.winners.size(), 4U);
}

TEST_F(Stakes, ASeedShareHasItsWindowAndNobodyIsBenchedIfAllFail) {
  pass(100);
  const SeedShare reveal{.voter = {1}, .step = SeedStep::reveal, .value = {7}};
  const auto commit = [&](u8 voter) {
    return file(SignedSeedShare{{.voter = {voter}, .value = venue.digest(reveal)}});
  };
  EXPECT_EQ(commit(9), Reason::not_allowed);
  for (const u8 voter : Bytes{1, 2}) EXPECT_EQ(commit(voter), Reason::ok);
  EXPECT_EQ(file(SignedSeedShare{reveal}), Reason::too_soon);
  pass(100);
  EXPECT_EQ(commit(3), Reason::too_late);
  EXPECT_EQ(file(SignedSeedShare{{.voter = {2}, .step = SeedStep::reveal, .value = {7}}}), Reason::bad_value)
      << "a copied commitment is of no use";
  EXPECT_EQ(file(SignedSeedShare{reveal}), Reason::ok);
  pass(900);
  EXPECT_EQ(electorate->periods.front().absent, set_of({0, 3}));
  EXPECT_EQ(electorate->periods.front().unrevealed, set_of({2}));
  EXPECT_TRUE(electorate->benched.empty());
}

TEST(Governor, StepsUpUnderEitherPressureAndDownWithoutAndStaysInItsBounds) {
  const SumeragiParameters parameters;
  stake::Pacing pacing{.since = start_time};
  Time time = start_time;
  const auto after = [&](u64 windows, u64 view, u64 spacing_ms) {
    for (u64 block = 0; block < windows * parameters.window_blocks; ++block)
      pacing.follow(parameters, view, time = time + millis(spacing_ms));
    return pacing.factor(parameters);
  };
  EXPECT_EQ(after(3, 0, 100), 10'000U);
  EXPECT_EQ(after(1, 1, 100), 11'000U);
  EXPECT_EQ(after(1, 0, 400), 12'000U);
  EXPECT_EQ(after(1, 0, 360), 12'000U);
  EXPECT_EQ(after(20, 1, 100), 20'000U);
  EXPECT_EQ(after(2, 0, 100), 19'800U);
}

}  // namespace

}  // namespace sunbook::test
