#include "example.hpp"

namespace sunbook::test {
namespace {

Example limited(u32 Limits::* limit, u32 value) {
  Limits limits = roomy_limits;
  limits.*limit = value;
  return Example({}, 1'000'000, limits);
}

TEST(Limits, OrderSizeCountsWhatHasFilled) {
  Example venue({.limits = {.max_qty = {10}}});
  EXPECT_EQ(venue.answer(alice, buy(1, 100, 11)), Reason::order_too_large);
  EXPECT_EQ(venue.answer(alice, buy(1, 100, 10)), Reason::ok);
  venue.answer(bob, sell(1, 100, 6));
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {99}, {11})), Reason::order_too_large);
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {99}, {10})), Reason::ok);
}

TEST(Limits, OrdersOfAnAccountAcrossItsSessions) {
  Example venue = limited(&Limits::orders_per_account, 2);
  const SessionId second{venue.open(alice).created};
  venue.answer(alice, buy(1, 100, 1));
  venue.answer(second, buy(1, 100, 1));
  EXPECT_EQ(venue.answer(alice, buy(2, 100, 1)), Reason::too_many_orders);
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {101}, {1})), Reason::ok);
  EXPECT_EQ(venue.answer(bob, sell(1, 101, 1)), Reason::ok);
  EXPECT_EQ(venue.answer(alice, buy(2, 100, 1)), Reason::ok);
}

TEST(Limits, OrdersOfTheVenue) {
  Example venue = limited(&Limits::orders, 2);
  venue.send({1}, {buy(1, 100, 1), buy(2, 99, 1)});
  EXPECT_EQ(venue.answer(bob, sell(1, 200, 1)), Reason::orders_full);
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {101}, {1})), Reason::ok);
  venue.answer(alice, Message::cancel({1}));
  EXPECT_EQ(venue.answer(bob, sell(1, 200, 1)), Reason::ok);
}

TEST(Limits, CollarStartsWithTheFirstTradeAndIncludesItsEdges) {
  Example venue({.limits = {.collar_ppm = 50'000}});
  EXPECT_EQ(venue.answer(alice, buy(1, 1, 1)), Reason::ok);
  venue.answer(alice, buy(2, 200, 1));
  venue.answer(bob, sell(1, 200, 1));
  EXPECT_EQ(venue.answer(alice, buy(2, 189, 1)), Reason::price_collar);
  EXPECT_EQ(venue.answer(alice, buy(2, 190, 1)), Reason::ok);
  EXPECT_EQ(venue.answer(bob, sell(1, 211, 1)), Reason::price_collar);
  EXPECT_EQ(venue.answer(bob, sell(1, 210, 1)), Reason::ok);
}

TEST(Limits, BandIncludesItsEdges) {
  Example venue({.band = 5});
  venue.start_auction(100);
  EXPECT_EQ(venue.answer(alice, buy(1, 94, 1)), Reason::bad_tick);
  EXPECT_EQ(venue.answer(alice, buy(1, 95, 1)), Reason::ok);
  EXPECT_EQ(venue.answer(alice, buy(2, 106, 1)), Reason::bad_tick);
  EXPECT_EQ(venue.answer(alice, buy(2, 105, 1)), Reason::ok);
}

TEST(Limits, HaltedBookStillLetsOrdersShrinkAndLeave) {
  Example venue;
  venue.answer(alice, buy(1, 100, 5));
  venue.must(HaltBook{book});
  EXPECT_EQ(venue.answer(alice, buy(2, 100, 1)), Reason::book_halted);
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {100}, {6})), Reason::book_halted);
  EXPECT_EQ(venue.answer(alice, Message::replace({1}, {100}, {4})), Reason::ok);
  EXPECT_EQ(venue.answer(alice, Message::reduce({1}, {1})), Reason::ok);
  EXPECT_EQ(venue.answer(alice, Message::cancel({1})), Reason::ok);
}

TEST(Limits, AuctionEndsNoSoonerThanItsTime) {
  Example venue;
  venue.must(HaltBook{book});
  EXPECT_EQ(venue.act(admin, ResumeBook{book, 86'400'001, {100}}).reason, Reason::bad_value);
  const Time end = venue.now() + seconds(86'400);
  venue.must(ResumeBook{book, 86'400'000, {100}});
  venue.wait(end - venue.now() - Duration{1});
  EXPECT_EQ(venue.log(Uncross{book}).events.size(), 0U);
  EXPECT_EQ(venue.log(Uncross{book}).events.size(), 1U);
}

TEST(Limits, FrozenAccountLosesItsOrdersAndCannotTrade) {
  Example venue({}, 1000);
  venue.answer(alice, buy(1, 100, 5));
  venue.must(Freeze{alice});
  EXPECT_EQ(venue.funds(alice, cash), Example::Funds(1000, 0));
  EXPECT_EQ(venue.answer(alice, buy(1, 100, 5)), Reason::account_frozen);
  venue.must(Unfreeze{alice});
  EXPECT_EQ(venue.answer(alice, buy(1, 100, 5)), Reason::ok);
}

TEST(Limits, SessionsOfAnAccount) {
  Example venue = limited(&Limits::sessions_per_account, 2);
  EXPECT_EQ(venue.open(alice), Outcome{.created = 3});
  EXPECT_EQ(venue.open(alice).reason, Reason::too_many_sessions);
  venue.act(alice, CloseSession{{1}});
  EXPECT_EQ(venue.open(alice), Outcome{.created = 4});
}

TEST(Limits, SessionSlotsGoRoundAndIdsNeverReturn) {
  Example venue = limited(&Limits::sessions, 4);
  EXPECT_EQ(venue.open(alice).created, 3U);
  EXPECT_EQ(venue.open(alice).created, 4U);
  EXPECT_EQ(venue.open(bob).reason, Reason::sessions_full);
  venue.act(alice, CloseSession{});
  for (const u32 id : {5U, 7U, 8U}) EXPECT_EQ(venue.open(bob).created, id);
  EXPECT_EQ(venue.send({1}, {buy(1, 100, 1)}), Events{});
}

TEST(Limits, AccountsAssetsAndBooks) {
  Limits limits = roomy_limits;
  limits.accounts = 3;
  limits.assets = 2;
  limits.books = 1;
  Example venue({}, 0, limits);
  venue.admit({4});
  EXPECT_EQ(venue.act(admin, Credit{{4}, cash, {1}}).reason, Reason::unknown_account);
  EXPECT_EQ(venue.act(admin, CreateAsset{*Symbol::from("MORE")}).reason, Reason::assets_full);
  EXPECT_EQ(venue.act(admin, CreateBook{{.base = cash, .quote = coin}}).reason, Reason::books_full);
}

// Sends one packet of ten copies, and counts those that the rate limit lets through.
size_t passed(Example& venue, SessionId session, const Message& message) {
  const Events events = venue.send(session, std::vector(max_messages, message));
  const Event limited{session, Record::reject(message, Reason::rate_limited)};
  return max_messages - static_cast<size_t>(std::ranges::count(events, limited));
}

TEST(RateLimit, AllowsOneSecondOfOrdersAndAnotherOfCancels) {
  Example venue;
  const SessionId session{venue.open(alice, 4).created};
  EXPECT_EQ(passed(venue, session, buy(1, 100, 1)), 4U);
  EXPECT_EQ(passed(venue, session, Message::replace({1}, {99}, {1})), 0U);
  EXPECT_EQ(passed(venue, session, Message::cancel({1})), 4U);
  EXPECT_EQ(passed(venue, session, Message::reduce({1}, {1})), 0U);
  EXPECT_EQ(passed(venue, session, Message::cancel_all()), 0U);
  EXPECT_EQ(passed(venue, session, Message::heartbeat({})), 10U);
  EXPECT_EQ(passed(venue, {1}, buy(1, 100, 1)), 10U);
}

TEST(RateLimit, RecoversByTheNanosecondAndSavesNothingUp) {
  Example venue;
  const SessionId session{venue.open(alice, 4).created};
  const Time next_free = venue.now() + millis(250);
  passed(venue, session, buy(1, 100, 1));
  venue.wait(next_free - venue.now() - Duration{1});
  EXPECT_EQ(passed(venue, session, buy(1, 100, 1)), 0U);
  EXPECT_EQ(passed(venue, session, buy(1, 100, 1)), 1U);
  venue.wait(seconds(3600));
  EXPECT_EQ(passed(venue, session, buy(1, 100, 1)), 4U);
}

TEST(RateLimit, SessionGetsAtMostTheVenuesRate) {
  Example venue = limited(&Limits::messages_per_second, 7);
  EXPECT_EQ(venue.open(alice, 8).reason, Reason::bad_value);
  EXPECT_EQ(venue.open(alice, 7).reason, Reason::ok);
  EXPECT_EQ(passed(venue, {1}, buy(1, 100, 1)), 7U);
}

}  // namespace
}  // namespace sunbook::test
