// Stake, the seed, and the change of engine.
#include <fmt/format.h>
#include "sim/sumeragi_plots.hpp"

namespace sunbook::sim::plots {

namespace {

const stake::Electorate& electorate_of(Director& d) { return d.oracle().tip().electorate(); }

void order_stake(Director& d, u32 staker, StakeMove move, NodeId voter, u64 amount) {
  const SigningKey key = staker_key(staker, *d.world.shape.scheme);
  const auto nonce = [&] { return electorate_of(d).find_staker(key.public_key)->nonce; };
  const StakeOrder order{
      .staker = key.public_key, .nonce = nonce() + 1, .move = move, .voter = voter, .amount = amount};
  const std::string body = fmt::format(
      R"({{"order_hex": "{}"}})", to_hex(encode(SignedStakeOrder{order, d.world.venue.sign(key, order)})));
  for (int tries = 0; nonce() != order.nonce; ++tries) {
    Director::expect(tries < 200, "a stake order becomes final");
    std::ignore = d.world.call(*d.hosts(old_home).front(),
                               {.method = "POST", .target = "/v1/sumeragi/stake", .body = body});
    d.wait(millis(20));
  }
}

void stage(Director& d, Epoch epoch, Protocol protocol) {
  d.expect_final(ConfigureEpoch{.epoch = epoch, .protocol = protocol});
}

void expect_engine(Director& d, Epoch epoch, Protocol protocol) {
  d.await_opening(epoch, old_home);
  await_blocks(d, 3);
  Director::expect(d.oracle().tip().roster(d.world.venue).protocol == protocol,
                   fmt::format("epoch {} runs {}", epoch.value, name_of(protocol)));
}

}  // namespace

void reveal_is_withheld(Director& d) {
  Host& absent = *d.hosts(old_home, Role::voter).front();
  const SumeragiParameters& parameters = d.world.shape.sumeragi;
  const auto running = [&]() -> const stake::Period& { return electorate_of(d).periods.back(); };
  d.traffic.change_pace(millis(20));
  d.world.run_until("the voters do not commit", [&] {
    return running().shares.size() == d.world.shape.voters &&
           d.world.scheduler.now() < running().began + millis(parameters.commit_window_ms);
  });
  const u64 number = running().number;
  const bool comes_late = d.world.random.percent(50);
  const Time window_ends =
      running().began + millis(parameters.commit_window_ms + parameters.reveal_window_ms);
  d.kill(absent);
  d.world.run_until("the window does not end", [&] { return d.oracle().tip().time() >= window_ends; });
  if (comes_late) absent.start();
  d.world.run_until("the period does not end", [&] { return running().number > number; });

  const stake::Period& period = *std::ranges::find(electorate_of(d).periods, number, &stake::Period::number);
  Bytes reveals;
  for (const stake::Period::Share& one : period.shares) {
    if (one.voter != absent.id() && one.reveal && one.late == Height{}) append(reveals, *one.reveal);
  }
  Director::expect(
      reveals.size() > sizeof(Hash) && running().seed == derive("sunbook v1 seed", {period.seed, reveals}),
      "the seed has just the reveals that came in time");
  Director::expect(comes_late == (period.share_of(absent.id())->late != Height{}),
                   "a late reveal is recorded");
  Director::expect(comes_late != period.unrevealed.has(absent.id()) &&
                       comes_late != electorate_of(d).benched.has(absent.id()),
                   "only a voter that never reveals is penalized");
  await_blocks(d, 10);
}

// The first voter has a third of the stake, or the least bit less.
void stake_is_at_the_edge(Director& d) {
  const std::vector<Host*> voters = d.world.voters();
  const std::vector<u64>& stakes = d.world.shape.stakes;
  const u64 total = std::ranges::fold_left(stakes, u64{}, std::plus{});
  const Duration outage = std::max(d.silence() * 30, idle_block_interval * 3);
  d.kill(*voters.front(), outage);
  d.wait(d.silence() * 3);
  const Height before = d.oracle().tip().height;
  d.wait(outage - d.silence() * 4);
  Director::expect((d.oracle().tip().height > before) == (3 * (total - stakes.front()) > 2 * total),
                   "the rest decide just if they have more than two thirds");
  await_blocks(d, 5);

  // Half of the heads can have the stake to decide, and to replace a sequencer.
  u64 left = total;
  for (size_t i = voters.size(); 3 * (left - stakes[i - 1]) > 2 * total; left -= stakes[--i])
    d.kill(*voters[i - 1]);
  await_blocks(d, 5);
  d.kill(*d.world.sequencer());
  d.world.run_until("there is no failover",
                    [&, failovers = d.oracle().failovers()] { return d.oracle().failovers() > failovers; });
}

// The last voter has no stake at first. It takes the place of one that unbonds.
void stake_moves(Director& d) {
  const NodeId leaver = d.world.voters().front()->id();
  const NodeId joiner = d.world.voters().back()->id();
  constexpr u32 nominator = 1000;
  const auto key = [&](u32 staker) { return staker_key(staker, *d.world.shape.scheme).public_key; };
  const auto roster = [&] { return d.oracle().tip().roster(d.world.venue); };
  const auto knobs = sumeragi_knobs();
  const auto horizon =
      std::ranges::find(knobs, &SumeragiParameters::evidence_horizon_ms, &Knob<SumeragiParameters>::field);
  d.expect_final(Decree{Tune{.knob = static_cast<u16>(horizon - knobs.begin()), .value = 500}});
  d.expect_final(Decree{StakeGrant{.staker = key(joiner.value), .amount = 2000, .voter = joiner}});
  d.expect_final(Decree{StakeGrant{.staker = key(joiner.value), .amount = 7000}});
  d.expect_final(Decree{StakeGrant{.staker = key(nominator), .amount = 50'000}});
  order_stake(d, joiner.value, StakeMove::bond, joiner, 7000);
  order_stake(d, nominator, StakeMove::nominate, joiner, 50'000);
  order_stake(d, leaver.value, StakeMove::unbond, leaver, 10'000);
  Director::expect(d.oracle().tip().epoch > Epoch{} || (roster().has(leaver) && !roster().has(joiner)),
                   "the roster waits for a handoff");
  d.world.run_until("the election changes nothing",
                    [&] { return roster().weight(joiner) == 12'000 && !roster().has(leaver); });
  const auto freed = [&] { return electorate_of(d).find_staker(key(leaver.value))->free; };
  Director::expect(freed() == 0, "stake stays slashable after its voter has gone");
  await_blocks(d, 10);
  Director::expect(electorate_of(d).parameters.evidence_horizon_ms == 500,
                   "a parameter changes at the handoff");
}

void voter_is_slashed(Director& d) {
  Host& liar = *d.hosts(old_home, Role::voter).front();
  d.betray(liar, Treason::double_votes);
  d.world.run_until("there is no evidence", [&] { return !electorate_of(d).cases.empty(); });
  // Each collector tells of its first proof alone, so there is at most one more, of the other phase.
  await_blocks(d, 20);
  Director::expect(electorate_of(d).burnt == 0, "the slash waits");
  const bool pardons = d.world.random.percent(50);
  if (pardons) d.expect_final(Decree{Pardon{electorate_of(d).cases.front().id}});
  d.world.run_until("the penalties are not settled", [&] { return !electorate_of(d).is_accused(liar.id()); });
  const auto stood = static_cast<size_t>(
      std::ranges::count(electorate_of(d).cases, stake::Penalty::applied, &stake::Case::penalty));
  Director::expect(stood + (pardons ? 1 : 0) == electorate_of(d).cases.size(), "only a pardon spares it");
  Director::expect(electorate_of(d).burnt == (stood > 0 ? 1000U : 0U), "a voter loses a tenth, once");
  Director::expect((electorate_of(d).find_candidate(liar.id())->barred != 0) == (stood > 0),
                   "a slashed voter is barred");
}

void engines_switch(Director& d) {
  std::vector<Protocol> engines{d.world.shape.protocol};
  for (Epoch epoch{1}; epoch <= Epoch{3}; ++epoch) {
    engines.push_back(
        static_cast<Protocol>((std::to_underlying(engines.back()) + d.world.random.between(1, 2)) % 3));
    stage(d, epoch, engines.back());
    d.rush_at(d.boundary + seconds(d.world.shape.epoch_seconds) * (epoch.value - 1));
  }
  for (Epoch epoch{1}; epoch <= Epoch{3}; ++epoch) expect_engine(d, epoch, engines[epoch.value]);
}

void kill_switch_is_set(Director& d) {
  stage(d, second_epoch, Protocol::simplex);
  const auto set_switches = [&](bool enabled) {
    for (Host* voter :
         d.world.voters() | std::views::take(d.world.shape.voters - 2 * d.world.shape.voters / 3)) {
      voter->config.tuning.mode_flip_enabled = enabled;
      d.kill(*voter, {});
    }
  };
  set_switches(false);
  d.expect_hold();
  if (d.world.random.percent(50)) {
    // A held epoch cannot be changed, but a later one can call the switch off.
    const Epoch later = second_epoch + 2;
    stage(d, later, Protocol::sumeragi);
    return expect_engine(d, later, Protocol::sumeragi);
  }
  set_switches(true);
  d.world.run_until("the switch does not happen",
                    [&] { return d.oracle().tip().roster(d.world.venue).protocol == Protocol::simplex; });
  await_blocks(d, 3);
}

}  // namespace sunbook::sim::plots
