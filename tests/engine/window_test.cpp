// A handoff's window, with answers that were worked out from the rules.
#include "example.hpp"

namespace sunbook::test {
namespace {

class Window : public testing::Test, protected Example {
 protected:
  Reason collect(AccountId sender, const Message& message, EntryKind kind = EntryKind::queued) {
    const Record record = apply(kind, packet({sender.value}, {&message, 1})).events.at(0).record;
    return record.kind == RecordKind::reject ? record.reason() : Reason::ok;
  }
  [[nodiscard]] u32 reference() const { return only<BookRow>(rows()).at(0).reference.value; }
};

TEST_F(Window, ACarriedOrderFillsBeforeACollectedOne) {
  answer(alice, buy(1, 100, 5));
  log(WindowStep::collect);
  EXPECT_EQ(reference(), 100U);
  EXPECT_EQ(collect(alice, buy(2, 100, 5)), Reason::ok);
  EXPECT_EQ(collect(bob, sell(1, 100, 6)), Reason::ok);
  EXPECT_EQ(only<OrderRow>(rows()).size(), 3U);
  log(Uncross{book});
  const OrderRow left = only<OrderRow>(rows()).at(0);
  EXPECT_EQ(std::pair(left.id.value, left.open.value), std::pair(2U, 4U));
}

TEST_F(Window, ABookWithNoPriceTakesItsFirstOrders) {
  log(WindowStep::collect);
  EXPECT_EQ(collect(alice, buy(1, 50, 5, TimeInForce::fok)), Reason::auction_phase);
  EXPECT_EQ(collect(alice, buy(1, 60, 5), EntryKind::halted), Reason::book_halted);
  EXPECT_EQ(reference(), 0U);
  collect(alice, buy(1, 70, 5));
  collect(bob, sell(1, 69, 5));
  EXPECT_EQ(reference(), 70U);
  EXPECT_EQ(only<OrderRow>(rows()).size(), 2U);
}

TEST_F(Window, OnceHaltedItTakesOnlyWhatLessensRisk) {
  answer(alice, buy(1, 100, 5));
  log(WindowStep::collect);
  EXPECT_EQ(collect(alice, buy(2, 100, 5), EntryKind::halted), Reason::book_halted);
  EXPECT_EQ(collect(alice, Message::replace({1}, {100}, {4}), EntryKind::halted), Reason::book_halted);
  EXPECT_EQ(collect(alice, Message::reduce({1}, {1}), EntryKind::halted), Reason::ok);
  EXPECT_EQ(collect(alice, Message::cancel({1}), EntryKind::halted), Reason::ok);
  EXPECT_TRUE(only<OrderRow>(rows()).empty());
}

TEST_F(Window, AHaltedBookStaysHalted) {
  answer(alice, buy(1, 100, 5));
  must(HaltBook{book});
  log(WindowStep::collect);
  EXPECT_EQ(collect(bob, sell(1, 100, 5)), Reason::book_halted);
  EXPECT_EQ(reference(), 0U);
  log(Uncross{book});
  EXPECT_EQ(answer(bob, sell(1, 100, 5)), Reason::book_halted);
}

}  // namespace
}  // namespace sunbook::test
