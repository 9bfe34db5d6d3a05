#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "venue/world.hpp"

namespace sunbook::test {
namespace {

HttpResponse ask_statement(World& world, AccountId account, AccountId signer, Time time) {
  const StatementQuery query{.account = account, .time = time};
  const SignedQuery body{.query = query, .signature = world.venue.sign(key_of(signer), query)};
  return world.http(
      world.voter, {.method = "POST", .target = "/v1/statement", .body = std::string(text_of(encode(body)))});
}

TEST(Routes, OnlyTheOwnerAndTheAdminSeeBalances) {
  World world;
  const AccountId account = world.add_account();
  const AccountId other = world.add_account();
  EXPECT_TRUE(
      ask_statement(world, account, account, world.now()).body.contains(R"("available":"1000000000")"));
  EXPECT_EQ(ask_statement(world, account, admin, world.now()).status, 200U);
  EXPECT_EQ(ask_statement(world, account, other, world.now()).status, 403U);
  const Time then{world.now().value - seconds(61).value};
  EXPECT_EQ(ask_statement(world, account, account, then).status, 403U);
  const auto open_to_all = world.get(world.primary, "/v1/accounts/account%202");
  EXPECT_EQ(open_to_all.value("id", 0U), account.value);
  EXPECT_FALSE(open_to_all.contains("balances"));
}

TEST(Routes, ATransactionTakesEffectOnceHoweverOftenItIsPosted) {
  World world;
  const AccountId account = world.add_account();
  const Transaction credit =
      world.next_transaction(admin, Credit{.account = account, .asset = {1}, .amount = {7}});
  for (int i = 0; i < 20; ++i) world.submit(i % 2 == 0 ? world.voter : world.primary, {credit, credit});
  EXPECT_EQ(world.submit(world.primary, {credit}).at(0).value("status", ""), "final");
  EXPECT_TRUE(ask_statement(world, account, admin, world.now()).body.contains(R"("available":"1000000007")"));

  const auto rival =
      make_transaction(world.venue, key_of(admin), admin, credit.body.nonce, credit.body.action, 1);
  EXPECT_EQ(world.submit(world.voter, {rival}).at(0).value("reason", ""), "BAD_NONCE");
}

TEST(Routes, AForgedTransactionIsRefusedAtOnce) {
  World world;
  const AccountId account = world.add_account();
  const auto reason = [&](AccountId key, AccountId signer, u64 nonce, const Action& action) {
    return world.submit(world.voter, {make_transaction(world.venue, key_of(key), signer, nonce, action)})
        .at(0)
        .value("reason", "");
  };
  const auto forged = make_transaction(world.venue, key_of(account), admin, 100, Freeze{account});
  EXPECT_TRUE(world.submit(world.voter, {forged}).value("error", "").contains("bad signature"));
  EXPECT_EQ(reason(account, account, 1, CreateAccount{}), "NOT_ALLOWED");
  EXPECT_EQ(reason({9}, {9}, 1, CloseSession{}), "UNKNOWN_ACCOUNT");
  EXPECT_EQ(world.http(world.voter, {.method = "POST", .target = "/v1/transactions", .body = "junk"}).status,
            400U);
}

TEST(Routes, AnOldTransactionIsNeverSaidToBeRefused) {
  World world;
  const Transaction first = world.next_transaction(admin, Unfreeze{});
  world.submit(world.primary, {first});
  world.run_for(millis(10));
  for (size_t i = 0; i < Receipts::capacity; i += 256) {
    std::vector<Transaction> batch;
    while (batch.size() < 256) batch.push_back(world.next_transaction(admin, Unfreeze{}));
    for (const Transaction& transaction : batch) world.primary.node->log().forward(transaction);
    world.run_for(micros(500));
  }
  world.run_for(millis(50));
  EXPECT_EQ(world.submit(world.voter, {first}).at(0).value("status", ""), "unknown");
}

TEST(Routes, AnOwnersTransactionsAreHeldToTenASecond) {
  World world;
  const AccountId account = world.add_account();
  std::vector<Transaction> batch;
  while (batch.size() < 200) batch.push_back(world.next_transaction(account, CloseSession{}));
  const auto nonce_after_posting = [&] {
    world.submit(world.voter, batch);
    world.run_for(seconds(1));
    return world.get(world.primary, "/v1/accounts/account%202").value("nonce", 0);
  };
  EXPECT_EQ(nonce_after_posting(), 101);
  EXPECT_EQ(nonce_after_posting(), 111);
}

TEST(Routes, TheBookShowsOnlyWhatIsFinal) {
  World world;
  Trader& trader = world.add_trader();
  world.voter.pause();
  trader.submit(buy(1, 100, 5));
  trader.submit(buy(2, 100, 2));
  world.run_for(millis(20));
  EXPECT_EQ(world.get(world.primary, "/v1/books/1").at("bids").dump(), "[]");
  world.voter.resume();
  world.settle();
  EXPECT_EQ(world.get(world.primary, "/v1/books/1").at("bids").dump(), R"([{"lots":7,"price":100}])");
  for (const char* missing :
       {"/v1/books/2", "/v1/books/65537", "/v1/books/", "/v1/accounts/%", "/v1/transactions/zz", "/"}) {
    EXPECT_TRUE(world.get(world.primary, missing).contains("error")) << missing;
  }
  const std::string metrics = world.http(world.primary, {.method = "GET", .target = "/metrics"}).body;
  EXPECT_TRUE(metrics.contains("\nsunbook_resting_orders 2\n")) << metrics;
}

}  // namespace
}  // namespace sunbook::test
