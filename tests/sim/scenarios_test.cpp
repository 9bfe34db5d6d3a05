// A few fixed seeds of each scenario. `sunbook sim` runs many more.
#include <gtest/gtest.h>
#include <spdlog/spdlog.h>

#include "sim/scenario.hpp"

namespace sunbook::sim {
namespace {

constexpr u64 seeds = 4;

RunResult run_quietly(const Scenario& scenario, u64 seed, const Staging& staging = {}) {
  spdlog::set_level(spdlog::level::off);
  return run_scenario(scenario, seed, staging);
}

// What must happen in a scenario, or it would pass without testing what it is named for.
struct Aim {
  std::string_view scenario;
  std::string_view name;
  u64 RunFigures::* figure;
};

constexpr std::array aims{
    Aim{"REP-sequencer-crash", "failovers", &RunFigures::failovers},
    Aim{"REP-lone-sequencer", "failovers", &RunFigures::failovers},
    Aim{"REP-lone-sequencer", "voided", &RunFigures::voided},
    Aim{"REP-gate", "gate halts", &RunFigures::gate_halts},
    Aim{"REP-blackout", "failovers", &RunFigures::failovers},
    Aim{"REP-equivocating-sequencer", "convictions", &RunFigures::convictions},
    Aim{"REP-mute-sequencer", "failovers", &RunFigures::failovers},
    Aim{"REP-false-reports", "failovers", &RunFigures::failovers},
    Aim{"REP-snapshot-transfer", "snapshots installed", &RunFigures::snapshots_installed},
    Aim{"REP-retired-key", "failovers", &RunFigures::failovers},
    Aim{"LANE-cancel-against-fill", "cancels that a fill overtook", &RunFigures::overtaken},
    Aim{"LANE-stale-passive", "recalled orders", &RunFigures::recalled},
    Aim{"LANE-fok", "recalled orders", &RunFigures::recalled},
    Aim{"LANE-funds-in-flight", "waits", &RunFigures::lane_waits},
    Aim{"LANE-stalled", "packets past the deadline", &RunFigures::busy},
    Aim{"LANE-full-rings", "full rounds", &RunFigures::full_rounds},
    Aim{"LANE-failover", "failovers", &RunFigures::failovers},
    Aim{"DATA-calm", "references", &RunFigures::references},
    Aim{"DATA-lost-copies", "fallbacks", &RunFigures::fallbacks},
    Aim{"DATA-false-copies", "fallbacks", &RunFigures::fallbacks},
    Aim{"DATA-failover", "failovers", &RunFigures::failovers},
    Aim{"GROUP-failover", "failovers", &RunFigures::failovers},
    Aim{"GROUP-force-seal", "forced seals", &RunFigures::forced_seals},
    Aim{"GROUP-force-open", "forced openings", &RunFigures::forced_openings},
    Aim{"GROUP-endless-window", "failovers", &RunFigures::failovers},
    Aim{"CHN-gate", "gate halts", &RunFigures::gate_halts},
    Aim{"CHN-snapshots", "snapshots installed", &RunFigures::snapshots_installed},
    Aim{"CHN-two-versions", "fallbacks", &RunFigures::fallbacks},
    Aim{"CHN-everything", "failovers", &RunFigures::failovers},
    Aim{"SUM-everything", "view changes", &RunFigures::view_changes},
    Aim{"SUM-liars", "evidence", &RunFigures::evidence},
    Aim{"SUM-dead-collectors", "redundant sends", &RunFigures::redundant_sends},
    Aim{"EPO-T10", "fallbacks", &RunFigures::fallbacks},
    Aim{"EPO-T1", "queued packets", &RunFigures::queued},
    Aim{"EPO-T2", "forced seals", &RunFigures::forced_seals},
    Aim{"EPO-T3", "failovers", &RunFigures::failovers},
    Aim{"EPO-T8", "forced seals", &RunFigures::forced_seals},
    Aim{"EPO-T9", "convictions", &RunFigures::convictions},
    Aim{"EPO-voided-tail", "voided", &RunFigures::voided},
    Aim{"EPO-new-voter", "snapshots installed", &RunFigures::snapshots_installed},
};

class EachScenario : public testing::TestWithParam<size_t> {};

TEST_P(EachScenario, PassesAndDoesWhatItClaims) {
  const Scenario& scenario = scenarios()[GetParam()];
  RunFigures sum;
  const auto is_met = [&](const Aim& aim) { return aim.scenario != scenario.name || sum.*aim.figure > 0; };
  // A handoff's three are its three transitions.
  const u64 least = scenario.chain ? 2 : (scenario.plot != nullptr && !scenario.protocol ? 3 : seeds);
  for (u64 seed = 0; seed < (std::ranges::all_of(aims, is_met) ? least : 4 * seeds); ++seed) {
    const RunResult result = run_quietly(scenario, seed);
    EXPECT_EQ(result.violation, "") << "seed " << seed;
    EXPECT_GT(result.figures.messages, 0U) << "seed " << seed;
    sum = sum_of_fields(sum, result.figures);
  }
  for (const Aim& aim : aims) {
    EXPECT_TRUE(is_met(aim)) << "no " << aim.name;
  }
}

// The lanes, the data tier and the groups are no different under it.
class UnderSumeragi : public EachScenario {};

TEST_P(UnderSumeragi, Passes) {
  const Scenario& scenario = scenarios()[GetParam()];
  const Protocol protocol =
      GetParam() % 3 == 0 && scenario.runs_under(Protocol::npos) ? Protocol::npos : Protocol::sumeragi;
  const RunResult result = run_quietly(scenario, 0, {.protocol = protocol});
  EXPECT_EQ(result.violation, "") << name_of(protocol);
  EXPECT_GT(result.figures.messages, 0U);
}

std::vector<size_t> shared_scenarios() {
  std::vector<size_t> chosen;
  for (size_t index = 0; const Scenario& scenario : scenarios()) {
    if (std::ranges::contains(std::array<std::string_view, 3>{"REP", "EPO", "CHN"},
                              scenario.name.substr(0, 3)) &&
        scenario.runs_under(Protocol::sumeragi))
      chosen.push_back(index);
    ++index;
  }
  return chosen;
}

std::string test_name(const testing::TestParamInfo<size_t>& parameter) {
  std::string name(scenarios()[parameter.param].name);
  std::ranges::replace(name, '-', '_');
  return name;
}

INSTANTIATE_TEST_SUITE_P(Simulator, EachScenario, testing::Range(size_t{0}, scenarios().size()), test_name);

INSTANTIATE_TEST_SUITE_P(Simulator, UnderSumeragi, testing::ValuesIn(shared_scenarios()), test_name);

TEST(Simulator, SumeragiRunsWithManyVoters) {
  for (const auto& [name, voters] :
       {std::pair{"SUM-liars", 22U}, {"SUM-stake-edge", 22U}, {"SUM-fork", 100U}})
    EXPECT_EQ(
        run_quietly(*std::ranges::find(scenarios(), name, &Scenario::name), 1, {.voters = voters}).violation,
        "")
        << name;
}

TEST(Simulator, EveryAimNamesAScenario) {
  for (const Aim& aim : aims)
    EXPECT_TRUE(std::ranges::contains(scenarios(), aim.scenario, &Scenario::name)) << aim.scenario;
}

TEST(Simulator, ASeedDecidesTheWholeRun) {
  for (const std::string_view name : {"REP-everything", "REP-garbage", "EPO-everything", "LANE-failover",
                                      "CHN-everything", "SUM-everything"}) {
    const auto scenario = std::ranges::find(scenarios(), name, &Scenario::name);
    ASSERT_NE(scenario, scenarios().end());
    const RunResult first = run_quietly(*scenario, 1);
    EXPECT_NE(run_quietly(*scenario, 2).trace, first.trace);
    const RunResult again = run_quietly(*scenario, 1);
    EXPECT_EQ(again.trace, first.trace);
    EXPECT_EQ(encode(again.figures), encode(first.figures));
  }
}

}  // namespace
}  // namespace sunbook::sim
