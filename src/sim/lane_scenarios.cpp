// Races between lanes and the matcher. The oracle holds every record to the reference engine's.
#include "sim/scenario.hpp"

namespace sunbook::sim {
namespace {

constexpr BookId raced_book{1};
constexpr u32 middle = 100;

// `reach` is how far towards the other side it goes.
Message order(Random& random, OrderId& id, int reach, TimeInForce tif, u32 most_lots,
              bool post_only = false) {
  const Side side = random.percent(50) ? Side::buy : Side::sell;
  const auto price = static_cast<u32>(static_cast<int>(middle) + (side == Side::buy ? reach : -reach));
  const auto mode = static_cast<SelfTrade>(random.percent(70) ? 3 : random.below(3));
  return Message::new_order(raced_book, {++id.value}, OrderFlags::of(side, tif, post_only, mode), {price},
                            {random.between(1, most_lots)});
}

Message passive(Random& random, OrderId& id, u32 depth = 2) {
  return order(random, id, -static_cast<int>(random.between(1, depth)), TimeInForce::gtc, 3,
               random.percent(20));
}

Message take_off(Random& random, OrderId id) {
  const OrderId recent{id.value - random.below(std::min(id.value + 1, 8U))};
  return random.percent(75) ? Message::cancel(recent) : Message::reduce(recent, {1});
}

Message cancels_and_fills(Random& random, OrderId& id) {
  if (random.percent(45)) return take_off(random, id);
  return random.percent(35) ? order(random, id, 2, TimeInForce::ioc, 8) : passive(random, id);
}

Message sweeps_that_rest(Random& random, OrderId& id) {
  if (random.percent(30)) return take_off(random, id);
  return random.percent(12) ? order(random, id, 4, TimeInForce::gtc, 40) : passive(random, id, 4);
}

Message fill_or_kill(Random& random, OrderId& id) {
  if (random.percent(25)) return take_off(random, id);
  return random.percent(35) ? order(random, id, 2, TimeInForce::fok, 20) : passive(random, id);
}

// A few of these take all that an account has.
Message large_orders(Random& random, OrderId& id) {
  if (random.percent(35)) return take_off(random, id);
  return order(random, id, random.percent(40) ? 3 : -1, TimeInForce::gtc, 200);
}

Message anything(Random& random, OrderId& id) {
  if (random.percent(1)) return Message::cancel_all();
  if (random.percent(8))
    return Message::replace({id.value - random.below(4)}, {random.between(middle - 3, middle + 3)},
                            {random.between(1, 9)});
  constexpr std::array mixes{cancels_and_fills, sweeps_that_rest, fill_or_kill};
  return mixes[random.below(mixes.size())](random, id);
}

}  // namespace

std::vector<Scenario> lane_scenarios() {
  using enum Fault;
  using enum Scenario::Promise;
  return {
      {.name = "LANE-cancel-against-fill",
       .about = "Orders are cancelled and reduced in the round that fills them",
       .promise = undisturbed,
       .crowd = cancels_and_fills},
      {.name = "LANE-stale-passive",
       .about = "A sweep comes to rest across orders that their lanes took for passive",
       .promise = undisturbed,
       .crowd = sweeps_that_rest},
      {.name = "LANE-fok",
       .about = "A fill-or-kill order counts only what has arrived, and is still there",
       .promise = undisturbed,
       .crowd = fill_or_kill},
      {.name = "LANE-funds-in-flight",
       .about = "An order needs the funds that a fill in the same round frees",
       .promise = undisturbed,
       .crowd = large_orders},
      {.name = "LANE-stalled",
       .about = "A lane's port is not read until past the deadline, and the others trade on",
       .faults = {stalled_lane},
       .promise = undisturbed,
       .crowd = anything},
      {.name = "LANE-full-rings",
       .about = "Lanes have room for one packet, and the order table for a few orders",
       .promise = undisturbed,
       .adjust =
           [](Shape& shape) {
             shape.lane_packets = 1;
             shape.limits.orders = 48;
           },
       .crowd = anything},
      {.name = "LANE-failover",
       .about = "Each successor has other lanes, and the clients find theirs",
       .faults = {sequencer_death, stalled_lane, loss, reordering, duplication, kill},
       .crowd = anything},
  };
}

}  // namespace sunbook::sim
