// Handoffs that the admin, or the calendar, changes.
#include "sim/plots.hpp"

namespace sunbook::sim::plots {
namespace {

// The new home's crew, with a newcomer in the place of one voter, who is returned.
Host& swap_a_voter(Director& d, Host& newcomer) {
  const NodeConfig& config = newcomer.config;
  d.expect_final(EnrolNode{{.node = config.identity, .addresses = config.own}});
  ConfigureEpoch next{.epoch = second_epoch, .home = new_home};
  Host* retired = nullptr;
  for (Host* host : d.hosts(new_home)) {
    if (retired == nullptr && host->is_voter() && host != &newcomer) {
      retired = host;
    } else {
      next.members.add(host->id());
    }
  }
  d.expect_final(next);
  invariant(retired != nullptr);
  return *retired;
}

}  // namespace

void schedule_changes(Director& d) {
  const Duration length = seconds(d.world.shape.epoch_seconds);
  switch (d.world.random.below(5)) {
    case 0:
      d.expect_final(ConfigureEpoch{.epoch = second_epoch, .home = new_home, .skip = 1});
      d.rush_at(d.boundary + length);
      d.await_opening(third_epoch, third_home);
      Director::expect(d.oracle().openings().size() == 1 && d.world.scheduler.now() > d.boundary + length,
                       "the old home keeps the book through the skipped epoch");
      break;
    case 1:
    case 2: {
      const HomeId home = d.one_of({old_home, old_home, third_home});
      d.expect_final(ConfigureEpoch{.epoch = second_epoch, .home = home});
      d.rush_at(d.boundary);
      d.await_opening(second_epoch, home);
      d.expect_window_within(window_slack);
      break;
    }
    case 3:
      // A hold that outlasts the epoch's time passes its home over.
      d.kill(d.standby(new_home));
      d.expect_hold();
      d.await_opening(third_epoch, third_home);
      break;
    default:
      d.wait_until(d.boundary - millis(1800));
      Director::expect(d.traffic.transact(ConfigureEpoch{.epoch = second_epoch, .home = third_home}).reason ==
                           Reason::too_late,
                       "a late change is refused");
      d.await_opening(second_epoch, new_home);
  }
}

void round_the_world(Director& d) {
  const Duration length = seconds(d.world.shape.epoch_seconds);
  for (u32 epoch = 1; epoch <= 3; ++epoch) {
    d.rush_at(d.boundary + length * (epoch - 1), millis(5));
    d.await_opening({epoch}, {static_cast<u8>(epoch % d.world.shape.homes)});
    Director::expect(d.world.scheduler.now() < d.boundary + length * (epoch - 1) + millis(200),
                     "each handoff is on time");
  }
}

void crew_changes(Director& d) {
  Host& newcomer = d.world.add_newcomer(Role::voter, new_home);
  d.inspector.watch(newcomer);
  newcomer.start();
  Host& retired = swap_a_voter(d, newcomer);
  d.await_opening(second_epoch, new_home);

  // The newcomer is needed for a quorum now, and a node that has lost everything learns of it from a
  // snapshot.
  d.kill(retired);
  d.wait(millis(1200));
  Host& wiped = *d.hosts(third_home).front();
  wiped.kill();
  wiped.disk.files.clear();
  wiped.start();
  for (Host* voter : d.hosts(new_home, Role::voter)) {
    if (voter == &newcomer || voter == &retired) continue;
    d.kill(*voter, millis(600));
    break;
  }
  const Time killed = d.world.scheduler.now();
  d.wait(millis(500));
  Director::expect(d.oracle().tip().time() > killed + millis(100), "the new voter counts");

  // That home's next epoch has no configuration of its own.
  const Crew later = d.oracle().tip().schedule(d.world.venue).crew_for({4}, new_home);
  Director::expect(later.members.has(newcomer.id()) && !later.members.has(retired.id()),
                   "a home keeps its last crew");
}

void crew_is_not_in_place(Director& d) {
  if (d.world.random.percent(50)) {
    Host& newcomer = d.world.add_newcomer(Role::voter, new_home);
    d.inspector.watch(newcomer);
    swap_a_voter(d, newcomer);
    d.expect_hold();
    newcomer.start();
    d.world.run_until("the book never moves", [&] { return !d.oracle().openings().empty(); });
    return;
  }
  d.expect_final(
      ConfigureEpoch{.epoch = second_epoch, .home = new_home, .version = newest_engine_version + 1});
  d.expect_hold();
  d.expect_final(ConfigureEpoch{.epoch = third_epoch, .home = third_home, .version = newest_engine_version});
  d.await_opening(third_epoch, third_home);
}

void date_rolls(Director& d) {
  const bool leap = d.world.random.percent(50);
  if (leap) d.expect_final(ConfigureEpoch{.epoch = second_epoch, .home = new_home, .leap_second = 1});
  const Time midnight = d.boundary + seconds(leap ? 1 : 0);
  clear_book(d);
  Trader& maker = d.world.traders[0];
  Trader& taker = d.world.traders[1];
  // The day order would hold the reference price at 105 or above, and the band away from the other.
  maker.submit(order(101, Side::buy, 105, 1, TimeInForce::day));
  maker.submit(order(102, Side::buy, 20, 1));
  d.wait_until(midnight - millis(1));
  Director::expect(!was_told(maker, RecordKind::out, 101, Cause::expired),
                   "a day order lasts until midnight");
  d.wait_until(midnight + millis(1));
  taker.submit(order(103, Side::sell, 105, 1, TimeInForce::day));
  d.await_opening(second_epoch, new_home);
  d.traffic.settle();
  Director::expect(was_told(maker, RecordKind::out, 101, Cause::expired) &&
                       !was_told(maker, RecordKind::out, 102, Cause::expired),
                   "day orders expire, and others stay");
  Director::expect(!was_told(taker, RecordKind::fill, 103, Cause::auction) &&
                       !was_told(taker, RecordKind::out, 103, Cause::expired),
                   "the window's orders are of the new date");
  Director::expect(std::ranges::contains(maker.notices, 1, &Notice::new_date),
                   "the notice says that the date rolls");
  Director::expect(d.oracle().openings().front().passage->handoff.record.at == midnight,
                   "the boundary is at midnight UTC");
}

}  // namespace sunbook::sim::plots
