// A small venue for tests whose right answers were worked out from the rules. Both engines must give them.
#pragma once

#include <gtest/gtest.h>

#include "twins.hpp"

namespace sunbook::test {

// Alice, Bob and the house have accounts 1 to 3. Alice has session 1 and Bob session 2.
inline constexpr AccountId alice{1};
inline constexpr AccountId bob{2};
inline constexpr AccountId house{3};
inline constexpr AssetId coin{1};
inline constexpr AssetId cash{2};
inline constexpr BookId book{1};

constexpr Message buy(u32 id, u32 price, u32 qty, TimeInForce tif = {}) {
  return Message::new_order(book, {id}, OrderFlags::of(Side::buy, tif), {price}, {qty});
}
constexpr Message sell(u32 id, u32 price, u32 qty, TimeInForce tif = {}) {
  return Message::new_order(book, {id}, OrderFlags::of(Side::sell, tif), {price}, {qty});
}

class Example : public Twins {
 public:
  // Alice and Bob each get `funds` of both assets. The spec's assets and fee account are filled in.
  explicit Example(BookSpec spec = {}, u128 funds = 1'000'000, const Limits& limits = roomy_limits)
      : Twins(limits) {
    for (const AccountId account : {alice, bob, house}) admit(account);
    must(CreateAsset{.symbol = *Symbol::from("COIN")});
    must(CreateAsset{.symbol = *Symbol::from("CASH")});
    spec.base = coin;
    spec.quote = cash;
    spec.fee_account = house;
    must(CreateBook{spec});
    for (const AccountId account : {alice, bob}) {
      for (const AssetId asset : {coin, cash}) {
        if (funds != 0) must(Credit{account, asset, {funds}});
      }
      open(account);
    }
  }

  ~Example() { check_rows(); }

  void must(const Action& action) { EXPECT_EQ(act(admin, action).reason, Reason::ok); }
  Outcome open(AccountId account, u32 rate = 0) {
    return act(account, OpenSession{.key = session_key, .messages_per_second = rate});
  }

  void start_auction(u32 reference) {
    must(HaltBook{book});
    must(ResumeBook{.book = book, .reference = {reference}});
  }

  // Why the message was rejected, or `ok`.
  Reason answer(SessionId session, const Message& message) {
    const Record record = send(session, {message}).at(0).record;
    return record.kind == RecordKind::reject ? record.reason() : Reason::ok;
  }
  Reason answer(AccountId sender, const Message& message) { return answer(SessionId{sender.value}, message); }

  // Available and reserved.
  using Funds = std::pair<u128, u128>;
  [[nodiscard]] Funds funds(AccountId account, AssetId asset) const {
    check_rows();
    for (const BalanceRow& row : only<BalanceRow>(rows())) {
      if (row.account == account && row.asset == asset) return {row.available.value, row.reserved.value};
    }
    return {};
  }
};

}  // namespace sunbook::test
