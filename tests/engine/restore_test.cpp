#include "example.hpp"

namespace sunbook::test {
namespace {

// A book with three orders at one price: two from one packet, and one from a later packet.
class Restore : public testing::Test {
 protected:
  Restore() {
    example.send({1}, {buy(1, 100, 1), buy(2, 100, 1)});
    example.send({2}, {buy(1, 100, 1)});
    // The engine puts each row after those that it refers to, and a book may refer to an account.
    rows = example.rows();
    std::ranges::stable_partition(rows, [](const Row& row) {
      return !std::holds_alternative<BookRow>(row) && !std::holds_alternative<OrderRow>(row);
    });
  }

  [[nodiscard]] bool accepted(const Rows& changed) const {
    return FastEngine(example.venue(), {}).restore(changed);
  }

  Example example;
  Rows rows;
};

TEST_F(Restore, TakesAQueueOnlyInItsOrder) {
  std::array<size_t, 3> places{0, 1, 2};
  const auto orders = only<OrderRow>(rows);
  EXPECT_TRUE(accepted(rows));
  while (std::ranges::next_permutation(places).found) {
    for (size_t i = 0; i < places.size(); ++i) rows[rows.size() - places.size() + i] = orders.at(places[i]);
    EXPECT_FALSE(accepted(rows)) << places[0] << places[1] << places[2];
  }
}

TEST_F(Restore, RefusesAnOrderThatCannotBeLive) {
  OrderRow sound = only<OrderRow>(rows).back();
  sound.id = {2};
  sound.index = 1;
  const auto accepted_with = [&](auto field, auto value) {
    OrderRow order = sound;
    order.*field = value;
    Rows more = rows;
    more.emplace_back(order);
    return accepted(more);
  };
  EXPECT_TRUE(accepted_with(&OrderRow::id, OrderId{3}));
  EXPECT_FALSE(accepted_with(&OrderRow::id, OrderId{1}));
  EXPECT_FALSE(accepted_with(&OrderRow::session, SessionId{3}));
  EXPECT_FALSE(accepted_with(&OrderRow::book, BookId{2}));
  EXPECT_FALSE(accepted_with(&OrderRow::price, Ticks{}));
  EXPECT_FALSE(accepted_with(&OrderRow::open, Lots{}));
}

TEST_F(Restore, RefusesARowWithoutThoseItRefersTo) {
  for (size_t place = 0; place < rows.size(); ++place) {
    const Row& row = rows[place];
    const bool needed = !std::holds_alternative<GroupRow>(row) && !std::holds_alternative<BalanceRow>(row) &&
                        !std::holds_alternative<OrderRow>(row) && row != Row{only<AccountRow>(rows).back()};
    Rows fewer = rows;
    fewer.erase(fewer.begin() + static_cast<std::ptrdiff_t>(place));
    EXPECT_EQ(accepted(fewer), !needed) << describe(row);
  }
}

// No log that a test could play gets this far, so the state is restored.
TEST(RestoredSession, SlotIsRetiredWhenItsIdsRunOut) {
  Limits limits = roomy_limits;
  limits.sessions = 2;
  const Venue venue = make_venue(limits);
  FastEngine engine(venue, {});
  constexpr u32 top = ~u32{0};
  ASSERT_TRUE(engine.restore({AccountRow{.id = alice, .owner = key_of(alice).public_key},
                              SessionRow{.id = {top - 1}, .account = alice},
                              SessionRow{.id = {top - 2}, .account = alice}}));
  u64 nonce = 0;
  const auto act = [&](const Action& action) {
    const Bytes bytes = encode(Control{make_transaction(venue, key_of(alice), alice, ++nonce, action)});
    return engine.apply({.kind = EntryKind::control, .payload = bytes}).outcome;
  };
  EXPECT_EQ(act(OpenSession{.key = session_key}), Outcome{.created = top});
  EXPECT_EQ(act(CloseSession{}), Outcome{});
  EXPECT_EQ(act(OpenSession{.key = session_key}), Outcome{Reason::sessions_full});
}

}  // namespace
}  // namespace sunbook::test
