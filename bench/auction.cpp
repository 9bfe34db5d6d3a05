#include "rig.hpp"
#include "runtime/clock.hpp"
#include "script/sandbox.hpp"

namespace sunbook::bench {
namespace {

constexpr u32 bidders = 200;
constexpr u32 reference = 1'000'000;
constexpr u32 collect_ms = 60'000;

// Buys above the reference and sells below it, over 1,024 ticks, with equal totals, so that every order
// fills.
Flow crossing_orders(u32 count, u64 seed) {
  Random random(seed);
  Flow flow;
  std::vector<u32> last_ids(bidders + 1);
  SessionId session;
  Lots lots;
  for (u32 i = 0; i < count; ++i) {
    if (i % max_messages == 0) session = {random.between(1, bidders)};
    const Side side = i % 2 == 0 ? Side::buy : Side::sell;
    if (side == Side::buy) lots = {random.between(1, 100)};
    const Ticks price{side == Side::buy ? reference + random.below(512) : reference - random.below(512)};
    flow.add(
        session,
        Message::new_order(Sandbox::book, {++last_ids[session.value]}, OrderFlags::of(side), price, lots),
        max_messages);
  }
  return flow;
}

}  // namespace

void auction(const Settings& settings, Figures& figures) {
  const u32 count = settings.scaled(1'000'000);
  const Flow orders = crossing_orders(count, settings.seed);
  std::vector<double> first_fills;
  std::vector<double> fill_times;
  u64 fills = 0;
  u32 left = 0;
  for (u64 run = 0; run < 7; ++run) {
    Rig rig(count, bidders, settings.seed + run);
    rig.submit(HaltBook{Sandbox::book});
    rig.submit(ResumeBook{.book = Sandbox::book, .collect_ms = collect_ms, .reference = {reference}});
    rig.play(orders);

    rig.clients().records = 0;
    rig.clients().first_sent = never;
    const Time start = clock_now();
    rig.sequencer().tick(start + millis(collect_ms));  // the auction's time has come
    const Duration taken = clock_now() - start;
    fills = rig.clients().records;
    left = rig.sequencer().state().order_count();
    first_fills.push_back(per(rig.clients().first_sent - start, 1000));
    fill_times.push_back(per(taken, fills));
  }
  figures.add("auction.first_fill_us", median(first_fills));
  figures.add("auction.ns_per_fill", median(fill_times));
  figures.add("auction.orders", count);
  figures.add("auction.fills", fills);
  figures.add("auction.resting", left);
}

}  // namespace sunbook::bench
