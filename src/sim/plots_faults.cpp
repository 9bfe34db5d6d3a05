// Handoffs in which machines and links fail, or lie.
#include "sim/plots.hpp"

#include <ranges>

namespace sunbook::sim::plots {
namespace {

// What a failover, or a forced seal, may add to a window.
Duration outage(const Director& d) {
  return window_slack + d.world.shape.timing.seal_timeout() + d.silence() * 4;
}

}  // namespace

void clean(Director& d) {
  d.rush_at(d.boundary, d.one_of({millis(5), micros(800), micros(500)}));
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(window_slack);
  Director::expect(d.inspector.handoffs().slowest_finality() <= millis(10),
                   "what is queued is final within 10 ms");
  d.wait(millis(50));
}

void old_sequencer_dies(Director& d) {
  d.rush_at(d.boundary);
  d.wait_until(d.boundary + micros(500) - d.up_to(d.one_of({millis(200), millis(25), millis(1)})));
  Host& sequencer = d.sequencer(old_home);
  if (d.world.random.percent(50)) {
    d.kill(sequencer);
  } else {
    sequencer.sends_left = d.world.random.below(12);
  }
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(outage(d));
}

void new_sequencer_dies(Director& d) {
  d.rush_at(d.boundary);
  const Duration crossing = d.wan(old_home, new_home);
  const bool standby_first = d.world.random.percent(25);
  if (standby_first) {
    d.wait_until(d.boundary - d.up_to(millis(300)));
    d.kill(d.standby(new_home), millis(400) + d.up_to(millis(300)));
  }
  d.wait_until(d.world.random.percent(50) ? d.boundary + d.up_to(crossing + millis(50))
                                          : d.boundary + crossing + d.up_to(millis(2)));
  d.sequencer(new_home).sends_left = d.world.random.below(12);
  d.await_opening(second_epoch, new_home);
  if (!standby_first) d.expect_window_within(outage(d));
  d.wait(millis(60));
}

void new_nodes_are_down(Director& d) {
  d.rush_at(d.boundary);
  const bool after_go = d.world.random.percent(50);
  if (after_go) d.await_go();
  const u32 voters = d.world.random.below(5);
  const bool box = d.world.random.percent(25);
  const Duration span = d.boundary + millis(600) - d.world.scheduler.now();
  for (Host* voter : d.hosts(new_home, Role::voter) | std::views::take(voters)) d.kill(*voter, span);
  if (box) d.kill(d.standby(new_home), span);

  if (voters <= 1 && (after_go || !box)) {
    d.expect_window_within(window_slack + d.silence() * 4);
  } else if (after_go) {
    d.wait_until(d.boundary + millis(550));
    Director::expect(d.oracle().tip().phase() == Phase::sealed, "the book waits, sealed, for a quorum");
  } else {
    d.expect_hold();
  }
  d.await_opening(second_epoch, new_home);
}

void wan_is_cut(Director& d) {
  d.rush_at(d.boundary);
  const u32 routes = d.world.random.between(1, 3);
  if (routes > 1) d.await_go();
  d.wait(d.up_to(d.boundary - d.world.scheduler.now()));
  const Duration span = d.boundary + millis(400) + d.up_to(seconds(2)) - d.world.scheduler.now();
  if (routes == 1) {
    d.cut(old_home, new_home, Director::for_good, d.world.random.below(2));
    d.expect_window_within(window_slack);
  } else if (routes == 2) {
    d.cut(old_home, new_home);
    const Duration detour = d.wan(old_home, third_home) + d.wan(third_home, new_home);
    d.expect_window_within(detour - d.wan(old_home, new_home) + window_slack);
  } else {
    d.isolate(new_home, span);
    d.wait(span);
    Director::expect(d.oracle().tip().phase() == Phase::sealed, "the old home does not resume by itself");
  }
  d.await_opening(second_epoch, new_home);
}

void wan_is_slow(Director& d) {
  d.rush_at(d.boundary);
  d.wait_until(d.boundary - d.up_to(millis(200)));
  const u64 stretch = d.world.network.wan.stretch = d.world.random.between(2, 5);
  d.mischief.for_a_while([&d] { d.world.network.wan.stretch = 1; }, d.up_to(millis(600)));
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(d.wan(old_home, new_home) * (stretch - 1) + window_slack);
}

void clocks_differ(Director& d) {
  d.rush_at(d.boundary);
  const Duration size = d.one_of({micros(1), millis(10), seconds(10)});
  // One home ahead is the other behind, and needs no restart.
  const HomeId ahead = d.one_of({old_home, new_home});
  const bool step_at_boundary = d.world.random.percent(50);
  if (step_at_boundary) d.wait_until(d.boundary + millis(1) - d.up_to(millis(12)));
  d.set_clocks(ahead, size);
  if (size < seconds(1)) d.expect_window_within(size + outage(d));
  d.wait_until(d.boundary + millis(400));
  // Time in the log never goes back, so it is the others that must be set right.
  for (const HomeId home : {old_home, new_home, third_home}) d.set_clocks(home, size);
  d.await_opening(second_epoch, new_home);
}

void sequencer_lies(Director& d) {
  d.rush_at(d.boundary);
  d.await_go();
  d.betray(d.sequencer(old_home),
           d.one_of({Treason::two_seals, Treason::withheld_seal, Treason::trading_on}));
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(outage(d));
}

void voter_lies(Director& d) {
  d.rush_at(d.boundary);
  d.betray(*d.hosts(old_home, Role::voter).front(), d.one_of({Treason::two_records, Treason::no_go}));
  d.betray(
      *d.hosts(new_home, Role::voter).front(),
      d.one_of({Treason::voter_without_data, Treason::equivocating_leader, Treason::forged_certificates}));
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(outage(d));
}

void copies_are_lost(Director& d) {
  d.rush_at(d.boundary, micros(800));
  d.wait_until(d.boundary - millis(150));
  d.mischief.lose_copies(1, Director::for_good);
  d.cut(old_home, new_home, Director::for_good, d.world.random.below(2));
  if (d.world.random.percent(25)) d.kill(*d.hosts(new_home, Role::data).front());
  d.await_opening(second_epoch, new_home);
  d.expect_window_within(window_slack);
  Director::expect(d.inspector.handoffs().slowest_finality() <= millis(10),
                   "what is queued is final within 10 ms");
  d.wait(millis(50));
}

void clients_misbehave(Director& d) {
  d.rush_at(d.boundary);
  World& world = d.world;
  world.traders[0].clock_error = d.one_of({millis(50), seconds(10)});
  // A clock that is behind can only be so from the start, so this one just sleeps through the boundary.
  Trader& late = world.traders[1];
  world.scheduler.at(d.boundary - millis(1400), [&late] { late.sleep(); });
  world.scheduler.at(d.boundary + d.up_to(millis(300)), [&late] { late.wake(); });
  const Address deaf = world.traders[2].socket.address;
  world.network.blocks = [&, deaf](const Packet& packet) {
    return packet.to == deaf && world.scheduler.now() < d.boundary &&
           load<ResponseHeader>(packet.bytes.data()).kind == ResponseKind::notice;
  };
  d.wait_until(d.boundary);
  world.network.weather.duplicate_percent = 30;

  // Another order under a number that the old epoch has applied.
  d.wait(d.up_to(millis(30)));
  Trader& trader = world.traders[world.random.below(3)];
  const Host& sequencer = d.sequencer(new_home);
  const Secret shared = shared_secret(trader.setup.secret, sequencer.config.identity.exchange_key).value();
  const SessionKeys keys =
      derive_session_keys(shared, exchange_public_key(trader.setup.secret), second_epoch, sequencer.id());
  const Bytes forged = make_request({.session = trader.setup.id, .epoch = 1, .count = resumes, .number = {1}},
                                    std::array{order(99, Side::buy, 100, 1)}, keys.request);
  trader.socket.send(std::array{Datagram{.bytes = forged, .peer = sequencer.config.listen.orders}});

  d.await_opening(second_epoch, new_home);
  d.wait(millis(300));
  world.network.weather.duplicate_percent = 0;
  world.network.blocks = nullptr;
}

void seal_is_seen_but_not_final(Director& d) {
  d.rush_at(d.boundary);
  d.await_go();
  d.betray(d.sequencer(old_home), Treason::lone_seal);
  // The one voter that has it gets none of its proposals through.
  d.wait_until(d.boundary - millis(1));
  d.mischief.lose_votes(
      [](const Speech& speech) {
        const auto& block = speech.block;
        return block && block->reports.empty() && !block->ranges.empty() &&
               block->ranges.front().last.header.phase == Phase::sealed;
      },
      Director::for_good);
  d.await_opening(second_epoch, new_home);
  Director::expect(d.oracle().forced_seals() > 0, "the voters seal the epoch themselves");
}

void seal_is_final_through_a_child(Director& d) {
  d.rush_at(d.boundary);
  d.wait_until(d.boundary - micros(20));
  d.mischief.lose_votes(
      [](const Speech& speech) {
        return speech.vote && speech.vote->epoch == Epoch{} && speech.vote->say == Say::confirm;
      },
      d.silence() * 2 + millis(2));
  d.await_seal();
  const auto proof = decode<simplex::Finality>(d.oracle().last_seal().certificate).value();
  Director::expect(proof.view > d.oracle().last_seal().block.round, "the seal is final through a later view");
  d.await_opening(second_epoch, new_home);
  const HandoffRecord& record = d.oracle().openings().front().passage->handoff.record;
  Director::expect(record.seals.size() == d.world.shape.groups && record.seals.front().group == first_group &&
                       record.next.epoch == second_epoch,
                   "the record has the group's seal, and names the next epoch");
}

void tail_is_voided(Director& d) {
  d.rush_at(d.boundary, micros(500));
  d.wait_until(d.boundary - millis(3) - d.up_to(millis(15)));
  // It answers its clients on, but no voter hears of that.
  const Address cut_off = d.sequencer(old_home).config.listen.peer;
  d.world.network.blocks = [cut_off](const Packet& packet) { return packet.from == cut_off; };
  d.await_opening(second_epoch, new_home);
  d.world.network.blocks = nullptr;
  Director::expect(d.oracle().forced_seals() > 0, "the voters seal the epoch themselves");
}

void power_fails(Director& d) {
  d.rush_at(d.boundary);
  d.await_go();
  const bool long_window = d.world.random.percent(30);
  if (long_window) d.isolate(new_home, d.boundary + seconds(2) - d.world.scheduler.now());
  d.wait_until(d.boundary - millis(10) +
               d.up_to(long_window ? millis(2400) : d.wan(old_home, new_home) + millis(20)));
  for (const HomeId home : {old_home, new_home, third_home}) {
    if (!d.world.random.percent(70)) continue;
    for (Host* host : d.hosts(home)) d.mischief.take_down(*host, true, d.up_to(millis(100)));
  }
  d.await_opening(second_epoch, new_home);
}

void tags_are_corrupted(Director& d) {
  d.rush_at(d.boundary);
  d.wait_until(d.boundary - millis(200));
  d.world.network.weather.corrupt_percent = d.world.random.between(1, 10);
  d.mischief.for_a_while([&d] { d.world.network.weather.corrupt_percent = 0; }, millis(600));
  d.await_opening(second_epoch, new_home);
}

void old_votes_are_replayed(Director& d) {
  d.rush_at(d.boundary);
  const std::vector<Host*> voters = d.hosts(old_home, Role::voter);
  d.betray(*voters.front(), Treason::old_votes);
  d.await_opening(second_epoch, old_home);
  NodeReport report;
  voters.back()->node->log().fill(report, voters.back()->clock());
  Director::expect(report.drops.of(Drop::malformed) > 0, "the old votes are dropped");
}

void anything_fails(Director& d) {
  using enum Fault;
  d.wait_until(d.boundary - d.one_of({millis(1400), millis(200), millis(20)}));
  d.rush_at(d.boundary, millis(5));
  while (d.world.scheduler.now() < d.boundary + millis(400)) {
    d.mischief.begin(
        d.one_of({loss, duplication, reordering, corruption, one_way_partition, partition, lost_votes,
                  late_finality, pause, kill, power_cut, death_in_a_write, death_in_a_send, sequencer_death,
                  sequencer_pause, blackout, full_disk, bit_rot, lost_disk}));
    d.wait(d.up_to(d.world.scheduler.now() + millis(200) < d.boundary ? millis(400) : millis(100)));
  }
  d.mischief.heal();
  d.world.run_until("the book never moves", [&] { return !d.oracle().openings().empty(); });
}

}  // namespace sunbook::sim::plots
