// Random logs, on which the fast engine must do just what the reference engine does.
#include <gtest/gtest.h>

#include <boost/describe/enumerators.hpp>
#include <boost/mp11/algorithm.hpp>
#include <iostream>

#include "support/files.hpp"
#include "traffic.hpp"

namespace sunbook::test {
namespace {

constexpr Profile everyday{};
constexpr Profile cramped{.limits = {.orders = 7,
                                     .orders_per_account = 4,
                                     .accounts = 3,
                                     .sessions = 4,
                                     .sessions_per_account = 2,
                                     .assets = 3,
                                     .books = 2,
                                     .messages_per_second = 400},
                          .accounts = 3,
                          .books = 2,
                          .aggressive = 20,
                          .amendments = 25};
constexpr Profile careless{.controls = 50, .mistakes = 12};
constexpr Profile restless{.books = 6, .controls = 40, .windows = 50};
constexpr Profile extreme{.scattered = 5, .poor = 5, .extreme = 60};
constexpr Profile scattered{.books = 1,
                            .scattered = 90,
                            .aggressive = 6,
                            .amendments = 20,
                            .controls = 2,
                            .purges = 5,
                            .poor = 0,
                            .slow = 0,
                            .mistakes = 0};
constexpr Profile long_queues{.books = 1,
                              .spread = 1,
                              .aggressive = 4,
                              .amendments = 20,
                              .controls = 2,
                              .purges = 3,
                              .poor = 0,
                              .slow = 0,
                              .mistakes = 0};

struct Series {
  Profile profile;
  u64 seeds;
  u32 steps;
  u32 check_every = 20;
  const SignatureScheme* scheme = &cheap_signatures();
  bool lanes = false;
};

// Calls `also(twins, random)` whenever it has checked the rows.
using Extra = std::function<void(Twins&, Random&)>;

EngineOptions any_options(Random& random) {
  return {.expected_orders = random.below(1U << random.below(13)), .hash_seed = random.next()};
}

EngineOptions any_lanes(Random& random) {
  EngineOptions options = any_options(random);
  options.lanes.count = random.percent(95) ? random.between(2, 5) : max_lanes;
  if (random.percent(30)) options.lanes.dedicated = {{random.between(1, 4)}};
  if (random.percent(20)) options.lane_packets = random.between(1, 8);
  return options;
}

void play(const Series& run, Reach& reach, const Extra& also = {}) {
  // Printed as it goes, so that even a crash names its seed.
  std::cout << "seeds:";
  for (u64 seed = 1; seed <= run.seeds && !testing::Test::HasFailure(); ++seed) {
    std::cout << ' ' << seed << std::flush;
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Random random(~seed);
    Twins twins(run.profile.limits, any_options(random), *run.scheme);
    if (run.lanes) twins.add_lanes(any_lanes(random));
    Traffic traffic(twins, run.profile, seed, reach);
    for (u32 step = 1; step <= run.steps && !testing::Test::HasFailure(); ++step) {
      traffic.step();
      if (step % run.check_every != 0) continue;
      twins.check_rows();
      if (also) also(twins, random);
    }
  }
  std::cout << '\n';
}

Reach play(const Series& run, const Extra& also = {}) {
  Reach reach;
  play(run, reach, also);
  return reach;
}

// Read from the enum itself, so that a value which is added must be reached or excused.
template <class Enum>
std::set<Enum> all_but(const std::set<Enum>& excused) {
  std::set<Enum> values;
  boost::mp11::mp_for_each<boost::describe::describe_enumerators<Enum>>([&](auto described) {
    if (!excused.contains(described.value)) values.insert(described.value);
  });
  return values;
}

// How many orders wait at each price.
std::map<std::tuple<BookId, Side, Ticks>, size_t> levels_of(const Twins& twins) {
  std::map<std::tuple<BookId, Side, Ticks>, size_t> levels;
  for (const OrderRow& order : only<OrderRow>(twins.rows())) {
    ++levels[{order.book, order.flags.side(), order.price}];
  }
  return levels;
}

TEST(Differential, MixedLogsReachEveryReasonAndCause) {
  Reach reach;
  play({.profile = everyday, .seeds = 100, .steps = 1000}, reach);
  play({.profile = cramped, .seeds = 60, .steps = 1000}, reach);
  play({.profile = careless, .seeds = 40, .steps = 500}, reach);
  if (HasFailure()) return;

  std::set<Reason> reasons = reach.rejects;
  reasons.insert(reach.outcomes.begin(), reach.outcomes.end());
  // A transaction that fails in the first three ways has no outcome. The others are venue-wide, or a chain's.
  std::set<Reason> wanted = all_but<Reason>(
      {Reason::bad_envelope, Reason::bad_nonce, Reason::bad_signature, Reason::accounts_full});
  wanted.erase(wanted.find(Reason::too_late), wanted.end());
  EXPECT_EQ(reasons, wanted);
  for (const Reason both : {Reason::unknown_book, Reason::unknown_session, Reason::insufficient_funds}) {
    EXPECT_TRUE(reach.rejects.contains(both) && reach.outcomes.contains(both)) << name_of(both);
  }
  EXPECT_EQ(reach.fills, (std::set{Cause::taker, Cause::maker, Cause::auction}));
  EXPECT_EQ(reach.outs, all_but<Cause>({Cause::none, Cause::taker, Cause::maker, Cause::busted}));
  EXPECT_EQ(reach.kinds, all_but<RecordKind>({RecordKind::queued, RecordKind::bust}));
  EXPECT_TRUE(reach.reused_slot);
}

TEST(Differential, Windows) {
  const Reach reach = play({.profile = restless, .seeds = 60, .steps = 150, .check_every = 2},
                           [](Twins& twins, Random& random) {
                             if (random.percent(10)) twins.check_roots();
                           });
  for (const Reason reason :
       {Reason::book_halted, Reason::auction_phase, Reason::unknown_book, Reason::insufficient_funds})
    EXPECT_TRUE(reach.window_rejects.contains(reason)) << name_of(reason);
  EXPECT_TRUE(reach.window_without_reference);
  EXPECT_TRUE(reach.window_with_halted_book);
  EXPECT_TRUE(reach.fills.contains(Cause::auction));
}

TEST(Differential, SmallestTables) {
  for (u32 size = 1; size <= 5; ++size) {
    SCOPED_TRACE(testing::Message() << size << " orders");
    Profile profile{.accounts = 1, .scattered = 50};
    profile.limits.orders = size;
    profile.limits.sessions = std::bit_floor(size);
    play({.profile = profile, .seeds = 4, .steps = 300});
  }
}

TEST(Differential, ExtremeValues) {
  const Reach reach = play({.profile = extreme, .seeds = 150, .steps = 600});
  EXPECT_GT(reach.largest_auction, ~u32{0});
  EXPECT_TRUE(reach.outcomes.contains(Reason::supply_overflow));
}

TEST(Differential, ScatteredPrices) {
  size_t most_levels = 0;
  play({.profile = scattered, .seeds = 16, .steps = 1200, .check_every = 100},
       [&](Twins& twins, Random&) { most_levels = std::max(most_levels, levels_of(twins).size()); });
  EXPECT_GT(most_levels, 200U);
}

TEST(Differential, LongQueues) {
  size_t longest = 0;
  const Reach reach = play({.profile = long_queues, .seeds = 12, .steps = 1200, .check_every = 100},
                           [&](Twins& twins, Random&) {
                             for (const auto& [level, orders] : levels_of(twins))
                               longest = std::max(longest, orders);
                           });
  EXPECT_GT(longest, 200U);
  EXPECT_GT(reach.most_events, 100U);
}

TEST(Differential, RealSignatures) {
  play({.profile = careless, .seeds = 3, .steps = 300, .scheme = &ed25519()});
}

TEST(Differential, InvariantsHoldAfterEveryStep) {
  play({.profile = everyday, .seeds = 10, .steps = 400, .check_every = 1});
}

TEST(Differential, StampsMayWrapRound) {
  play({.profile = everyday, .seeds = 10, .steps = 400}, [](Twins& twins, Random& random) {
    if (random.percent(20)) twins.wait(never - twins.now() - millis(random.below(200)));
  });
}

TEST(Differential, RootFollowsTheRows) {
  const auto check_roots = [](Twins& twins, Random& random) {
    if (random.percent(50)) twins.check_roots();
  };
  // A change that is not marked shows only until something else marks the same row, so gaps are short.
  play({.profile = everyday, .seeds = 8, .steps = 400, .check_every = 1}, check_roots);
  play({.profile = cramped, .seeds = 8, .steps = 400, .check_every = 1}, check_roots);
  play({.profile = restless, .seeds = 8, .steps = 100, .check_every = 1}, check_roots);
  play({.profile = long_queues, .seeds = 2, .steps = 600, .check_every = 50}, check_roots);
}

TEST(Differential, OptionsChangeNothing) {
  for (const Profile& profile : {everyday, scattered}) {
    Twins twins(profile.limits, {.expected_orders = 0, .hash_seed = 0});
    twins.add_engine({.expected_orders = 1, .hash_seed = ~u64{0}});
    twins.add_engine({.expected_orders = 100, .hash_seed = 1});
    twins.add_engine({.expected_orders = ~u32{0}, .hash_seed = 2});
    Reach reach;
    Traffic traffic(twins, profile, 1, reach);
    for (int step = 0; step < 1500 && !HasFailure(); ++step) traffic.step();
    twins.check_rows();
    twins.check_roots();
  }
}

// Few entries that end a round, and with `calm`, few messages that make a lane wait.
constexpr Profile busy{.accounts = 7, .books = 2, .controls = 2, .purges = 10};
constexpr Profile calm{.accounts = 7,
                       .books = 1,
                       .spread = 3,
                       .aggressive = 15,
                       .controls = 1,
                       .purges = 2,
                       .poor = 0,
                       .slow = 0,
                       .mistakes = 0};

TEST(Differential, LanesChangeNothing) {
  LaneCounters reached;
  const auto add_up = [&](Twins& twins, Random&) { reached = sum_of_fields(reached, twins.lane_counters()); };
  const u64 seeds = wanted("SUNBOOK_LANE_SEEDS", 12);
  for (const Profile& profile :
       {busy, calm, everyday, cramped, careless, restless, extreme, scattered, long_queues})
    play({.profile = profile, .seeds = seeds, .steps = 600, .check_every = 60, .lanes = true}, add_up);
  boost::pfr::for_each_field(reached,
                             [](u64 count, size_t index) { EXPECT_GT(count, 100U) << "counter " << index; });
}

TEST(Differential, LanesShareTheRootAndCanBeRestored) {
  for (const Profile& profile : {busy, cramped, restless}) {
    play({.profile = profile, .seeds = 4, .steps = 300, .check_every = 60, .lanes = true},
         [](Twins& twins, Random& random) {
           twins.check_roots();
           twins.add_lanes(any_lanes(random));
         });
  }
}

TEST(Differential, RestoredEnginesCarryOn) {
  for (const Profile& profile : {everyday, cramped, extreme, scattered, long_queues}) {
    play({.profile = profile, .seeds = 6, .steps = 500, .check_every = 100},
         [](Twins& twins, Random& random) {
           twins.add_engine(any_options(random));
           twins.check_roots();
         });
  }
}

}  // namespace
}  // namespace sunbook::test
