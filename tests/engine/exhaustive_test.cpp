// Every case that a tiny book allows. One venue serves them all, and is emptied after each.
#include "example.hpp"

namespace sunbook::test {
namespace {

constexpr u128 plenty = u128{1} << 100U;

struct Move {
  SessionId session;
  Message message;
};
using Moves = std::vector<Move>;

// On both sides, at prices 1 and 2, for one and two lots. Their ids are set when they are played.
void add_orders(Moves& moves, SessionId session, TimeInForce tif = {}, bool post_only = false,
                SelfTrade stp = {}) {
  for (const Side side : {Side::buy, Side::sell}) {
    for (const u32 price : {1U, 2U}) {
      for (const u32 qty : {1U, 2U}) {
        const OrderFlags flags = OrderFlags::of(side, tif, post_only, stp);
        moves.push_back({session, Message::new_order(book, {}, flags, {price}, {qty})});
      }
    }
  }
}

void add_amendments(Moves& moves, SessionId session, OrderId id) {
  moves.push_back({session, Message::cancel(id)});
  moves.push_back({session, Message::reduce(id, {1})});
  for (const u32 price : {1U, 2U}) {
    for (const u32 total : {1U, 2U, 3U}) moves.push_back({session, Message::replace(id, {price}, {total})});
  }
}

// Plays every sequence that takes its first move from the first list, its second from the second, and so on.
void play_all(const std::vector<Moves>& choices) {
  size_t sequences = 1;
  for (const Moves& moves : choices) sequences *= moves.size();

  Example venue({.maker_fee_ppm = 100'000, .taker_fee_ppm = 400'000}, plenty);
  for (size_t sequence = 0; sequence < sequences; ++sequence) {
    Moves played;
    size_t digits = sequence;
    for (const Moves& moves : choices) {
      Move& move = played.emplace_back(moves[digits % moves.size()]);
      digits /= moves.size();
      if (move.message.kind == MessageKind::new_order) move.message.id = {static_cast<u32>(played.size())};
      venue.send(move.session, {move.message});
    }
    // The outs show what was left, and money that went astray stays astray, so rows need only a rare look.
    if (sequence % 101 == 0) venue.check_rows();
    for (const u32 session : {1U, 2U}) venue.send({session}, {Message::cancel_all()});
    if (testing::Test::HasFailure()) {
      for (const Move& move : played) ADD_FAILURE() << move.session.value << ": " << describe(move.message);
      return;
    }
  }
}

TEST(Exhaustive, EveryKindOfOrderAfterAnyTwoOthers) {
  Moves plain;
  add_orders(plain, {1}, {}, false, SelfTrade::allow);
  add_orders(plain, {2});
  Moves any;
  add_orders(any, {1}, {}, true);
  for (const TimeInForce tif : {TimeInForce::gtc, TimeInForce::ioc, TimeInForce::fok}) {
    for (u8 stp = 0; stp < 4; ++stp) add_orders(any, {1}, tif, false, static_cast<SelfTrade>(stp));
  }
  play_all({plain, plain, any});
}

TEST(Exhaustive, EveryFourOrdersAndAmendments) {
  Moves first;
  add_orders(first, {1}, {}, false, SelfTrade::cancel_oldest);
  Moves later = first;
  add_orders(later, {2});
  add_amendments(later, {1}, {1});
  play_all({first, later, later, later});
}

constexpr u32 prices = 4;

// The lots to buy and to sell at each price, from the lowest up.
struct Depth {
  std::array<int, prices> buys{};
  std::array<int, prices> sells{};
};

// Straight from the definition: the place among the prices, and the volume.
std::pair<u32, int> best_clearing(const Depth& depth, u32 reference) {
  std::vector<std::tuple<int, int, u32, u32>> ranking;
  for (u32 at = 0; at < prices; ++at) {
    int demand = 0;
    int supply = 0;
    for (u32 limit = 0; limit < prices; ++limit) {
      if (limit >= at) demand += depth.buys[limit];
      if (limit <= at) supply += depth.sells[limit];
    }
    const u32 distance = std::max(at, reference) - std::min(at, reference);
    ranking.emplace_back(-std::min(demand, supply), std::abs(demand - supply), distance, at);
  }
  const auto best = std::ranges::min(ranking);
  return {std::get<3>(best), -std::get<0>(best)};
}

void check_auction(Example& venue, u32 lowest, u32 reference, const Depth& depth) {
  // A trade sets the reference price.
  venue.answer(alice, buy(1, lowest + reference, 1));
  venue.answer(bob, sell(1, lowest + reference, 1));
  venue.start_auction(0);
  std::vector<Message> orders{Message::heartbeat({})};  // a packet cannot be empty
  for (u32 at = 0; at < prices; ++at) {
    const TimeInForce tif = at % 2 == 0 ? TimeInForce::auction : TimeInForce::gtc;
    if (depth.buys[at] > 0) orders.push_back(buy(at, lowest + at, static_cast<u32>(depth.buys[at]), tif));
    if (depth.sells[at] > 0) orders.push_back(sell(10 + at, lowest + at, static_cast<u32>(depth.sells[at])));
  }
  venue.send({1}, orders);

  const auto [at, volume] = best_clearing(depth, reference);
  const Ticks price{volume == 0 ? 0 : lowest + at};
  EXPECT_EQ(venue.log(Uncross{book}).events.at(0),
            Event{.record = Record::with_number(RecordKind::uncross, static_cast<u64>(volume), book, price)});
  venue.send({1}, {Message::cancel_all()});
}

// Up to two lots on each side of each price, with the band cut off by each end of the range of prices.
TEST(Exhaustive, EveryAuction) {
  Example venue({.maker_fee_ppm = 100'000, .band = prices - 1}, plenty);
  for (u32 number = 0; number < 6561; ++number) {
    Depth depth;
    u32 digits = number;
    for (auto* side : {&depth.buys, &depth.sells}) {
      for (int& lots : *side) lots = static_cast<int>(std::exchange(digits, digits / 3) % 3);
    }
    for (const u32 lowest : {1U, ~u32{0} - (prices - 1)}) {
      for (u32 reference = 0; reference < prices; ++reference) {
        check_auction(venue, lowest, reference, depth);
        ASSERT_FALSE(HasFailure()) << "depth " << number << " from " << lowest << ", reference " << reference;
      }
    }
  }
}

// More than the fast engine hands over in one run.
TEST(LargeAuction, KeepsItsEventsInOrder) {
  Example venue;
  venue.start_auction(100);
  for (u32 id = 0; id < 600; ++id) {
    venue.answer(alice, buy(id, 100 + id % 3, 1));
    venue.answer(bob, sell(id, 100 - id % 2, 2, TimeInForce::ioc));
  }
  // 600 lots trade at 99 as at 100, but without an imbalance. The 300 sells at 100 go out.
  const Events events = venue.log(Uncross{book}).events;
  ASSERT_EQ(events.size(), 1U + 600 + 300 + 300);
  EXPECT_EQ(events[0], Event{.record = Record::with_number(RecordKind::uncross, 600, book, {99})});
}

}  // namespace
}  // namespace sunbook::test
