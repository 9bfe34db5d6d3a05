// What a gateway and an export make of a log, against the engine's own state.
#include <gtest/gtest.h>

#include <set>
#include <sstream>

#include "engine/rows.hpp"
#include "gateway/mirror.hpp"
#include "history/market_history.hpp"
#include "market/busy_log.hpp"
#include "market/exporter.hpp"
#include "runtime/files.hpp"

namespace sunbook::test {
namespace {

using Resting = std::tuple<Side, Ticks, u64>;

std::vector<OrderRow> orders_in(const EngineState& state) {
  std::vector<OrderRow> orders;
  for_each_row(state, [&](const Row& row) {
    if (const auto* order = std::get_if<OrderRow>(&row)) orders.push_back(*order);
  });
  std::ranges::sort(orders, {}, [](const OrderRow& order) {
    const Side side = order.flags.side();
    return std::tuple(side, side == Side::buy ? ~order.price.value : order.price.value, order.stamp,
                      order.index);
  });
  return orders;
}

void expect_mirrored(const Mirror& mirror, const EngineState& state) {
  for_each_row(state, [&](const Row& row) {
    if (const auto* balance = std::get_if<BalanceRow>(&row)) {
      EXPECT_EQ(mirror.balance(balance->account, balance->asset), *balance);
    }
  });
  if (!state.has_book(World::book)) return;
  const BookRow book = book_row(state, World::book);
  EXPECT_EQ(mirror.books()[World::book].phase, phase_of(book));
  EXPECT_EQ(mirror.last_trade(World::book), book.last_trade);
  if (!book.reference.zero()) return;
  std::vector<Resting> engines;
  std::vector<Resting> feeds;
  for (const OrderRow& order : orders_in(state))
    engines.emplace_back(order.flags.side(), order.price, order.open.value);
  for (const Side side : {Side::buy, Side::sell}) {
    for (const auto& [price, level] : mirror.books()[World::book][side]) {
      for (const auto& order : level.queue) feeds.emplace_back(side, price, order.lots);
    }
  }
  EXPECT_EQ(feeds, engines);
}

class Chronicles : public testing::TestWithParam<u64> {
 protected:
  MarketHistory open(const std::string& name) {
    return {scratch.path() / name, Database::Mode::lazy, bytes_of("test")};
  }

  void record(MarketHistory& history, Height first = {}, Height last = {~u64{0}}) {
    log.replay(
        history.start(),
        [&](const Chronicle& chronicle) {
          history.add(chronicle);
          history.commit();
        },
        first, last);
  }

  static std::vector<OrderInfo> all_orders(MarketHistory& history) {
    std::vector<OrderInfo> orders;
    while (const auto order = history.order(orders.size() + 1)) orders.push_back(*order);
    return orders;
  }

  static constexpr Page everything{.first = 0, .limit = million};
  BusyLog log{GetParam()};
  ScratchDirectory scratch;
};

TEST_P(Chronicles, TheFeedGivesTheEnginesQueuesAfterEveryCommit) {
  for (const Height first : {Height{}, log.middle()}) {
    Mirror mirror(0);
    std::set<FeedKind> kinds;
    log.replay(
        {},
        [&](const Chronicle& chronicle) {
          mirror.add(chronicle);
          kinds.insert_range(chronicle.feed | std::views::transform(&FeedEvent::kind));
        },
        first, {~u64{0}},
        [&](const EngineState& state) {
          if (!HasFailure()) expect_mirrored(mirror, state);
        });
    EXPECT_EQ(kinds.size(), 5);
    EXPECT_GT(mirror.epoch(), Epoch{1});
  }
}

TEST_P(Chronicles, AnAuctionsOrdersAreSealedUntilItEnds) {
  bool collecting = false;
  u64 sealed = 0;
  log.replay({}, [&](const Chronicle& chronicle) {
    const bool throughout =
        collecting && !std::ranges::contains(chronicle.feed, FeedKind::phase, &FeedEvent::kind);
    if (throughout)
      sealed +=
          static_cast<u64>(std::ranges::count(chronicle.executions, OrderStep::entered, &Execution::step));
    EXPECT_FALSE(throughout && std::ranges::contains(chronicle.feed, FeedKind::added, &FeedEvent::kind));
    for (const FeedEvent& event : chronicle.feed) {
      if (event.kind == FeedKind::phase)
        collecting = static_cast<BookPhase>(event.detail) == BookPhase::auction;
    }
  });
  EXPECT_GT(sealed, 0);
}

TEST_P(Chronicles, AnExportsChangesAddUpFromAnyHeight) {
  std::set<std::string> closings;
  for (const Height first : {Height{}, log.middle()}) {
    std::ostringstream orders;
    std::ostringstream trades;
    std::ostringstream balances;
    Exporter exporter({.orders = orders, .trades = trades, .balances = balances}, first);
    log.replay({}, [&](const Chronicle& chronicle) { exporter.add(chronicle); });
    const size_t changes = balances.view().size();
    exporter.finish();
    closings.insert(balances.str().substr(changes));
    EXPECT_TRUE(trades.view().contains(",auction,"));
    EXPECT_EQ(balances.view().contains(",opening,"), first != Height{});
  }
  EXPECT_EQ(closings.size(), 1);
}

TEST_P(Chronicles, AHistoryIsTheSameAfterARestartAndHasWhatTradersWereTold) {
  MarketHistory whole = open("whole");
  record(whole);
  for (const Height last : {log.middle(), Height{~u64{0}}}) {
    MarketHistory parts = open("parts");
    record(parts, {}, last);
  }
  MarketHistory parts = open("parts");
  EXPECT_EQ(all_orders(parts), all_orders(whole));
  EXPECT_EQ(parts.gap_end_us(), 0);

  std::map<Ticks, u64> told;
  for (const auto& [number, record] : log.world.traders[2].final) {
    if (record.kind == RecordKind::fill) told[record.price] += record.qty.value;
  }
  std::map<Ticks, u64> stored;
  for (const OwnFill& own : parts.fills({4}, World::book, everything))
    stored[own.fill.price] += own.fill.lots.value;
  EXPECT_EQ(stored, told);
  EXPECT_GT(told.size(), 3);

  Candle of_trades;
  for (const Print& print : whole.trades(World::book, everything)) of_trades.add(Candle::of(print));
  for (const u64 span : candle_spans) {
    Candle of_candles;
    for (const auto& [start, candle] : parts.candles(World::book, span, 0, u64{1} << 40U))
      of_candles.add(candle);
    EXPECT_EQ(encode(of_candles), encode(of_trades));
  }
}

TEST_P(Chronicles, AfterAGapTheOpenOrdersAreTheEngines) {
  MarketHistory history = open("gap");
  record(history, {}, {log.middle().value / 2});
  record(history, log.middle(), log.middle());
  EXPECT_GT(history.gap_end_us(), 0);
  std::set<std::pair<OrderPlace, Lots>> stored;
  for (const OrderInfo& order : history.start().open_orders) stored.emplace(order.place, order.open);
  std::set<std::pair<OrderPlace, Lots>> engines;
  log.replay(
      {}, [](const Chronicle&) {}, log.middle(), log.middle(),
      [&](const EngineState& state) {
        for (const OrderRow& order : orders_in(state))
          engines.emplace(OrderPlace{order.session, order.id}, order.open);
      });
  EXPECT_EQ(stored, engines);
}

TEST_P(Chronicles, APageIsThatPartOfTheWholeList) {
  MarketHistory history = open("pages");
  record(history);
  const std::vector<Print> all = history.trades(World::book, everything);
  Random random(GetParam());
  const auto maybe = [&](u64 Print::* field) {
    return random.percent(50) ? std::optional(all[random.below(all.size())].*field + random.below(2))
                              : std::nullopt;
  };
  for (int i = 0; i < 300; ++i) {
    const Page page{.first = maybe(&Print::number),
                    .from_us = maybe(&Print::time_us),
                    .until_us = maybe(&Print::time_us),
                    .limit = random.between(1, 50)};
    std::deque<u64> expected;
    for (const Print& print : all) {
      if (print.number >= page.first && print.time_us >= page.from_us &&
          print.time_us <= page.until_us.value_or(~u64{0}))
        expected.push_back(print.number);
    }
    while (expected.size() > page.limit)
      page.first || page.from_us ? expected.pop_back() : expected.pop_front();
    EXPECT_EQ(std::deque(std::from_range,
                         history.trades(World::book, page) | std::views::transform(&Print::number)),
              expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, Chronicles, testing::Values(1, 2));

}  // namespace
}  // namespace sunbook::test
