// What a window takes, and what becomes of it.
#include "sim/plots.hpp"

#include <ranges>

namespace sunbook::sim::plots {
namespace {

constexpr Duration fencing_lead = millis(2050);

// The new home collects, but never hears how the old epoch ended.
void strand(Director& d, Duration span = Director::for_good) {
  d.await_go();
  d.isolate(new_home, span);
}

Lots filled(const Trader& trader, u32 id) {
  Lots lots;
  for (const Record& record : trader.final | std::views::values) {
    if (record.kind == RecordKind::fill && record.id.value == id && record.cause() == Cause::auction)
      lots += record.qty;
  }
  return lots;
}

// A last trade at that price, on a book with nothing else.
void trade_at(Director& d, u32 price) {
  clear_book(d);
  for (const Side side : {Side::buy, Side::sell})
    d.world.traders[0].submit(Message::new_order({1}, {100U + std::to_underlying(side)},
                                                 OrderFlags::of(side, {}, false, SelfTrade::allow), {price},
                                                 {1}));
}

void open_and_settle(Director& d) {
  d.await_opening(second_epoch, new_home);
  d.traffic.settle();
}

}  // namespace

Message order(u32 id, Side side, u32 price, u32 lots, TimeInForce tif) {
  return Message::new_order({1}, {id}, OrderFlags::of(side, tif), {price}, {lots});
}

void clear_book(Director& d) {
  d.traffic.stop();
  for (Trader& trader : d.world.traders) trader.submit(Message::cancel_all());
  d.traffic.settle();
}

void home_is_lost(Director& d) {
  // No node has this version, so a reassignment must leave it for a later go.
  if (!d.world.shape.chain)
    d.expect_final(
        ConfigureEpoch{.epoch = third_epoch, .home = third_home, .version = newest_engine_version + 1});
  d.rush_at(d.boundary);
  const bool before_go = d.world.random.percent(20);
  if (before_go) {
    d.world.run_until("no go becomes final", [&] { return d.oracle().tip().plan.go.has_value(); });
    d.wait(d.up_to(millis(1)));
    d.world.network.blocks = [&d](const Packet& packet) {
      return packet.sender < d.world.hosts.size() && d.world.hosts[packet.sender].home() != new_home &&
             packet.to.port % 1000 < d.world.hosts.size() && packet.to.port < 4000 &&
             d.world.hosts[packet.to.port % 1000U].home() == new_home;
    };
    for (Host* host : d.hosts(new_home)) d.kill(*host, millis(300));
    d.mischief.for_a_while([&d] { d.world.network.blocks = nullptr; }, Director::for_good);
  } else {
    strand(d);
  }
  d.wait_until(d.boundary + millis(500));
  const HomeId target = d.one_of({old_home, third_home});
  Director::expect(!d.reassign(second_epoch, target), "a reassignment waits for its time");
  d.wait_until(d.boundary + fencing_lead);

  // The links may heal while the voters are being fenced.
  const bool heals = !before_go && d.world.random.percent(50);
  if (heals) d.world.network.wan.cuts.clear();
  const bool moved = d.reassign(second_epoch, target, [&](const Host&) {
    d.wait(heals ? d.up_to(millis(12)) : Duration{});
    return true;
  });
  Director::expect(moved || heals, "an isolated home's epoch can be reassigned");
  d.await_opening(moved ? third_epoch : second_epoch, moved ? target : new_home);
  if (!heals && !before_go && !d.world.shape.chain)
    Director::expect(d.oracle().openings().front().blocks.front()->header.epoch == second_epoch,
                     "the window's final blocks carry over");
}

void reassignment_is_interrupted(Director& d) {
  d.rush_at(d.boundary);
  strand(d);
  d.wait_until(d.boundary + fencing_lead);
  // Each attempt names either home, loses touch with the voters one by one, and may meet a power cut.
  bool moved = false;
  for (u32 attempts = 3; attempts > 0 && !moved; --attempts) {
    std::set<NodeId> lost;
    moved = d.reassign(second_epoch, d.one_of({third_home, third_home, old_home}), [&](const Host& host) {
      if (host.home() != new_home || !host.is_voter()) return true;
      if (d.world.random.percent(3)) {
        for (Host* voter : d.hosts(new_home, Role::voter)) d.mischief.take_down(*voter, true, millis(1));
      }
      if (d.world.random.percent(20)) lost.insert(host.id());
      return !lost.contains(host.id());
    });
    d.wait(millis(100));
  }
  const auto pledge_of = [](const Host* voter) {
    return voter->running() ? voter->node->log().duties().memory()->pledge(second_epoch)
                            : VoterMemory::Pledge{};
  };
  auto signers = d.hosts(new_home, Role::voter);
  std::erase_if(signers, [&](const Host* voter) { return !pledge_of(voter).reassignment; });
  // The certificate reaches the stranded home now. Whatever is left, either it opens or a last attempt works.
  d.world.network.wan.cuts.clear();
  d.wait(seconds(2));
  for (const Host* voter : signers)
    Director::expect(pledge_of(voter).stand != VoterMemory::Stand::armed,
                     "a voter that has signed a reassignment never arms");
  if (d.oracle().openings().empty())
    moved = d.reassign(second_epoch, third_home) || d.reassign(second_epoch, old_home) || moved;
  d.world.run_until("neither epoch opens", [&] { return !d.oracle().openings().empty(); });
  Director::expect(!moved || d.oracle().tip().epoch == third_epoch,
                   "the epoch that was given up never opens");
}

void liar_fills_the_window(Director& d) {
  d.await_go();
  d.betray(d.sequencer(new_home), Treason::stuffed_window);
  d.await_opening(second_epoch, new_home);
  Director::expect(encoded_size(d.oracle().openings().front().blocks) > d.world.shape.limits.window_bytes,
                   "the window was full");
}

void window_fills_up(Director& d) {
  clear_book(d);
  Trader& flooder = d.world.traders[1];
  Trader& canceller = d.world.traders[2];
  canceller.submit(order(101, Side::buy, 90, 1));
  strand(d, d.boundary + millis(900) - d.world.scheduler.now());
  d.wait_until(d.boundary + millis(1));
  d.traffic.start(millis(10));
  d.wait(millis(20));
  d.traffic.stop();
  d.wait(millis(120));  // until the farthest client's have come
  for (u32 i = 0; i < 1200; ++i)
    flooder.submit(order(200 + i % 8, Side::sell, 104, 1, static_cast<TimeInForce>(i % 5)));
  d.world.run_until("the window does not fill up", [&] { return d.inspector.handoffs().shed() > 0; });
  const Trader& quiet = d.world.traders[0];
  const size_t before = quiet.queued.size();
  d.world.traders[0].submit(Message::cancel({77}));
  d.wait_until(d.boundary + millis(890));
  Director::expect(std::ranges::contains(quiet.queued | std::views::drop(before), OrderId{77}, &Record::id),
                   "a full window still takes a cancel");
  open_and_settle(d);
}

void halted_orders_stay_out(Director& d) {
  trade_at(d, 100);
  Trader& trader = d.world.traders[1];
  trader.submit(order(101, Side::buy, 99, 1));
  strand(d, d.boundary + millis(500) - d.world.scheduler.now());
  d.wait_until(d.boundary + millis(10));
  trader.submit(order(102, Side::buy, 99, 1));
  trader.submit(order(103, Side::buy, 99, 1, TimeInForce::fok));
  d.wait_until(d.boundary + window_halt + millis(10));
  if (d.world.random.percent(50)) d.kill(d.sequencer(new_home));
  trader.submit(order(104, Side::buy, 99, 1));
  trader.submit(Message::cancel({101}));
  d.world.run_until("the window does not answer",
                    [&] { return trader.queued.size() == 4 || !d.oracle().openings().empty(); });
  open_and_settle(d);
  Director::expect(was_told(trader, RecordKind::ack, 102, Cause::none) &&
                       was_told(trader, RecordKind::out, 101, Cause::cancel),
                   "what was queued is applied");
  for (const Record& answer : trader.queued) {
    Director::expect(answer.kind == RecordKind::queued ||
                         was_told(trader, RecordKind::reject, answer.id.value, answer.reason()),
                     "what was refused stays refused");
  }
  Director::expect(trader.queued.size() < 4 || (trader.queued[1].reason() == Reason::auction_phase &&
                                                trader.queued[2].reason() == Reason::book_halted),
                   "a window refuses a fill-or-kill order, and all orders once it is halted");
}

void carried_orders_come_first(Director& d) {
  trade_at(d, 100);
  Trader& carried = d.world.traders[0];
  Trader& local = d.world.traders[1];
  // By the true time the window's order comes first.
  d.await_go();
  d.set_clocks(new_home, millis(20));
  local.clock_error = millis(20);
  d.wait_until(d.boundary - millis(15));
  local.submit(order(102, Side::buy, 100, 5));
  local.submit(Message::new_order({1}, {103}, OrderFlags::of(Side::sell, TimeInForce::auction), {100}, {7}));
  d.wait_until(d.boundary - millis(5));
  carried.submit(order(104, Side::buy, 100, 5));
  open_and_settle(d);
  Director::expect(filled(carried, 104) == Lots{5} && filled(local, 102) == Lots{2},
                   "a carried order fills before a window's");
}

void ids_outlive_the_epoch(Director& d) {
  trade_at(d, 100);
  Trader& trader = d.world.traders[1];
  for (const u32 id : {111U, 112U, 113U}) trader.submit(order(id, Side::buy, 99, 5));
  d.wait_until(d.boundary + d.up_to(millis(20)));
  for (const Message& message :
       {Message::cancel({111}), Message::reduce({112}, {5}), order(113, Side::buy, 99, 1),
        order(114, Side::buy, 99, 1), Message::cancel({114}), Message::cancel({115})})
    trader.submit(message);
  open_and_settle(d);
  Director::expect(trader.queued.size() == 6, "each message is answered in the window");
  for (const u32 id : {111U, 112U, 114U})
    Director::expect(was_told(trader, RecordKind::out, id, Cause::cancel),
                     "a window cancels by the client's id");
  Director::expect(was_told(trader, RecordKind::reject, 113, Reason::duplicate_id) &&
                       was_told(trader, RecordKind::reject, 115, Reason::unknown_order),
                   "ids mean what they did in the old epoch");
}

void band_has_edges(Director& d) {
  const u32 last = d.one_of({1U, 3U, 100U});
  trade_at(d, last);
  const u32 top = last + d.traffic.band;
  Trader& carried = d.world.traders[0];
  Trader& local = d.world.traders[1];
  carried.submit(order(111, Side::sell, ~u32{0}, 1));
  carried.submit(order(112, Side::sell, ~u32{0} - 1, 1));
  carried.submit(order(113, Side::sell, top, 1));
  d.wait_until(d.boundary - millis(1));
  carried.submit(Message::cancel({111}));
  d.wait_until(d.boundary + millis(5));
  local.submit(order(114, Side::buy, top + 1, 1));
  local.submit(order(115, Side::buy, top, 1));
  open_and_settle(d);
  Director::expect(was_told(local, RecordKind::reject, 114, Reason::bad_tick),
                   "an order outside the band is refused");
  Director::expect(filled(local, 115) == Lots{1} && filled(carried, 113) == Lots{1},
                   "a carried order at the band's edge trades");
  Director::expect(was_told(carried, RecordKind::out, 111, Cause::cancel) &&
                       !was_told(carried, RecordKind::out, 112, Cause::auction),
                   "a carried order outside the band stays until it is cancelled");
}

}  // namespace sunbook::sim::plots
