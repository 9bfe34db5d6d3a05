// An account on a chain, through `sunbook wallet` and the routes behind it.
#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include "audit/proofs.hpp"
#include "process/chain_program.hpp"

namespace sunbook::test {
namespace {

class Wallet : public ChainProgram {
 protected:
  Json balance(const std::string& who, std::string_view symbol) {
    const Json report = run("wallet balance " + who);
    for (const Json& row : report.at("balances")) {
      if (row.at("symbol") == symbol) return row;
    }
    return {};
  }
};

TEST_F(Wallet, FundsGoInAcrossGroupsAndOutWithEitherKindOfKey) {
  start(busy_storage, {.chain = true, .groups = 2});
  succeed({"keygen", "--out", path("ed.key")});
  succeed({"keygen", "--evm", "--out", path("evm.key")});
  const std::string address = "0x00112233445566778899aabbccddeeff00112233";
  const std::string quic(config(voters().back()).identity.name.view());
  for (const bool evm : {false, true}) {
    const std::string who = evm ? "--evm --key " + path("evm.key") : "--key " + path("ed.key");
    const std::string way = evm ? " --quic " + quic : "";
    const auto as_owner = [&](const std::string& words) {
      return fmt::format("wallet {} {}{}", words, who, way);
    };
    fail(2, "nothing was deposited", on_devnet(as_owner("set-exit " + address)));
    run("wallet deposit BTC 2.5 " + who);
    fail(1, "the fee is", on_devnet(as_owner("set-exit " + address)));
    run("wallet deposit USDT 10 " + who);
    fail(2, "--group is needed", on_devnet(as_owner("allocate BTC 1")));
    fail(1, "INSUFFICIENT_FUNDS", on_devnet(as_owner("allocate BTC 3 --group 0")));
    run(as_owner("allocate BTC 2 --group 0"));
    run(as_owner("move BTC 1.5 --group 0 --to 1"));
    fail(1, "INSUFFICIENT_FUNDS", on_devnet(as_owner("deallocate BTC 1 --group 0")));
    run(as_owner("deallocate BTC 1 --group 1"));
    const Json first = run(as_owner("withdraw BTC 0.5 --to " + address));
    const Json second = run(as_owner("withdraw BTC 0.25 --to " + address));
    await("a post",
          [&] { return run("wallet account " + who).at("withdrawals").at(1).at("posted") == true; });
    fail(1, "TOO_LATE", on_devnet(as_owner("cancel-withdrawal " + first.at("id").dump())));
    run(as_owner("set-exit " + address));

    const Json btc = balance(who, "BTC");
    EXPECT_EQ(std::tuple(btc.at("free"), btc.at("allocated"), btc.at("leaving")),
              std::tuple("0.75000000", "1.00000000", "0.00000000"));
    EXPECT_EQ(balance(who, "USDT").at("free"), "9.910000") << "nine items have paid";
    const Json account = run("wallet account " + who);
    EXPECT_EQ(account.at("exit"), address);
    EXPECT_EQ(account.at("withdrawals").size(), 2U);
    const Json receipt = run("wallet receipt " + second.at("item").get<std::string>());
    EXPECT_EQ(receipt.at("created"), second.at("id"));
  }
  fail(1, "not among the last", on_devnet("wallet receipt " + to_hex(Hash{})));
  fail(2, "which has no admin", on_devnet("admin credit dora BTC 1 --group 0"));
  EXPECT_EQ(run("admin books --group 1").at("books").size(), 2U);
}

TEST_F(Wallet, ASessionIsOpenedForcedThroughAndClosed) {
  start(busy_storage, {.chain = true});
  const auto as_dora = [&](const std::string& words) { return run("wallet " + words + " --account dora"); };
  const std::string secret = " --session-key " + path("session.key");
  as_dora("deposit USDT 2000");
  as_dora("deposit USD 1000");
  as_dora("allocate USD 1000");
  as_dora("allocate USDT 1");
  const std::string id = as_dora("open-session --rate 1000 --disconnect-ms 0" + secret).at("id").dump();
  as_dora("rebind-session " + id + " --bind 127.0.0.9");
  EXPECT_EQ(as_dora("account").at("sessions").at(0).at("bound"), "127.0.0.9");
  const Json extended = as_dora("extend-session" + secret);
  EXPECT_EQ(as_dora("account").at("sessions").at(0).at("anchored").back(), extended.at("anchored_through"));

  const auto bids = [&] {
    return venue().get(fmt::format("/v1/books/{}", venue().find_book("TEST/USD")->value)).at("bids");
  };
  for (const char* order : {"1", "2"})
    as_dora(fmt::format("force buy --book TEST/USD --price 10 --qty 3 --id {}{}", order, secret));
  EXPECT_EQ(bids().at(0).at("lots"), 6);
  EXPECT_EQ(as_dora("force cancel --id 1" + secret).at("packet"), 3);
  EXPECT_EQ(bids().at(0).at("lots"), 3);

  as_dora("close-session " + id);
  await("the session's end", [&] { return as_dora("account").at("sessions").empty(); });
  EXPECT_TRUE(bids().empty());
  EXPECT_TRUE(balance("--account dora", "USDT").at("free").get<std::string>().starts_with("1997.9"))
      << "the bond is back";
  fail(1, "BAD_KEY", on_devnet("wallet open-session --rate 1000 --account dora" + secret));
}

TEST_F(Wallet, ANodeCannotCallAWithdrawalRefusedThatWasMade) {
  start(busy_storage, {.chain = true});
  succeed({"keygen", "--out", path("dora.key")});
  run("wallet deposit USDT 10 --account dora --key " + path("dora.key"));
  await_one_root();
  const LyingNode node(url(voters().front()), [](const std::string& target, std::string& body) {
    if (target == "/v1/items") boost::replace_all(body, "\"OK\"", "\"INSUFFICIENT_FUNDS\"");
  });
  const Command withdraw =
      split(fmt::format("wallet withdraw USDT 1 --json --key {} --url {}", path("dora.key"), node.url()));
  EXPECT_EQ(Json::parse(succeed(withdraw)).at("status"), "final");
}

TEST_F(Wallet, AFalseProofIsCaught) {
  start(busy_storage, {.chain = true});
  succeed({"keygen", "--out", path("dora.key")});
  run("wallet deposit USDT 10 --account dora --key " + path("dora.key"));
  const std::string item = run("wallet allocate USDT 1 --key " + path("dora.key")).at("item");
  const auto lying = [&]<class Proof>(const std::string& words, const std::string& why,
                                      void (*alter)(Proof&)) {
    const LyingNode node(url(voters().front()), [&](const std::string& target, std::string& body) {
      if (!target.contains("/proof")) return;
      Json answer = Json::parse(body);
      auto proof = decode<Proof>(from_hex(answer.at("proof").get<std::string>()).value()).value();
      alter(proof);
      answer["proof"] = to_hex(encode(proof));
      body = answer.dump();
    });
    fail(1, why, split(words + " --url " + node.url()));
  };
  using Leaf = chain::CertifiedLeaf;
  const std::string balance = "wallet balance --account dora";
  lying(balance, "not the state's", +[](Leaf& proof) { proof.leaf.leaf->back() ^= 1U; });
  lying(balance, "not the state's", +[](Leaf& proof) { proof.leaf.leaf.reset(); });
  lying(balance, "another leaf", +[](Leaf& proof) { ++proof.leaf.key.id; });
  lying(balance, "quorum", +[](Leaf& proof) { proof.certified.signatures.resize(3); });
  lying(balance, "quorum", +[](Leaf& proof) { ++proof.certified.commit.second; });
  lying(
      balance, "quorum",
      +[](Leaf& proof) { proof.certified.signatures = std::vector(4, proof.certified.signatures.front()); });
  lying("wallet receipt " + item, "not the state's", +[](Leaf& proof) { proof.leaf.leaf->back() ^= 1U; });
  const std::string allocate = "wallet allocate USDT 1 --key " + path("dora.key");
  lying(allocate, "not in the block", +[](chain::ItemProof& proof) { proof.path.emplace_back(); });
  lying(allocate, "quorum", +[](chain::ItemProof& proof) { ++proof.header.height; });
  lying(allocate, "Before you repeat it", +[](chain::ItemProof& proof) { ++proof.header.height; });
  fail(1, "another venue",
       split(fmt::format("{} --url {} --genesis-id {}", balance, url(voters().front()).text(),
                         to_hex(Hash{}))));
}

TEST_F(Wallet, OneNodeCannotChooseWhatIsSignedOrWhoIsBelieved) {
  start(busy_storage, {.chain = true});
  succeed({"keygen", "--out", path("dora.key")});
  run("wallet deposit USDT 5000 --key " + path("dora.key"));
  const auto lying = [&](const std::string& route, const std::function<void(Json&)>& alter) {
    return std::make_unique<LyingNode>(url(voters().front()),
                                       [route, alter](const std::string& target, std::string& body) {
                                         if (target != route) return;
                                         Json answer = Json::parse(body);
                                         alter(answer);
                                         body = answer.dump();
                                       });
  };
  const auto through = [&](const LyingNode& node, const std::string& words) {
    return split(fmt::format("wallet {} --key {} --url {}", words, path("dora.key"), node.url()));
  };
  const std::string withdraw = "withdraw USDT 1 --to 0x" + std::string(40, '1');

  const auto denier = lying("/v1/items", [](Json& results) {
    results[0].update({{"status", "refused"}, {"reason", "BAD_NONCE"}});
  });
  fail(1, "no second node", through(*denier, withdraw));
  succeed(through(*denier, withdraw + " --url " + url(voters().back()).text()));
  const auto scaler = lying("/v1/chain", [](Json& chain) {
    for (Json& asset : chain.at("assets")) asset["decimals"] = 9;
    chain["parameters"]["session_bond"] = 4'000'000'000;
  });
  succeed(through(*scaler, withdraw));
  fail(1, "no certified state bears out",
       through(*scaler, "open-session --rate 10 --session-key " + path("desk.key")));
  const Json withdrawals = run("wallet account --key " + path("dora.key")).at("withdrawals");
  EXPECT_LE(withdrawals.size(), 3U);
  for (const Json& one : withdrawals) EXPECT_EQ(one.at("amount"), "1000000");

  const auto inventor = lying("/v1/venue", [&](Json& info) {
    const Enrolment invented{.node = config(voters().front()).identity};
    info["enrolled"] = to_hex(encode(std::vector{invented}));
    info["voters"][0]["node"] = nodes().size();
  });
  const NodeClient misled({Url::parse(inventor->url()).value()});
  EXPECT_EQ(std::ranges::count(misled.endpoints(), Role::voter, &Endpoint::role), chain::seats - 1);
}

TEST_F(Wallet, AnItemIsRefusedOnlyIfItCanNeverTakeEffect) {
  start(busy_storage, {.chain = true});
  const AccountId dora{run("wallet deposit USDT 10 --account dora").at("id").get<u32>()};
  await_one_root();  // the node that is asked may be behind the one that the wallet chose
  const SigningKey key = running->layout().owner_key("dora");
  const chain::ItemBody usual{.signer = chain::Signer::of(dora),
                              .nonce = 2,
                              .max_fee = million,
                              .action = chain::encode_action(chain::SetExit{{1}})};
  const auto signed_with = [&](const std::function<void(chain::ItemBody&)>& change) {
    chain::ItemBody body = usual;
    change(body);
    return chain::sign_item(venue().venue(), key, body);
  };
  const auto verdict = [&](const chain::Item& item) {
    const Json result = Json::parse(ask("/v1/items", encode(std::vector{item})).body).at(0);
    return result.at("status").get<std::string>() + " " + result.value("reason", "");
  };
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.max_fee = 1; })), "unknown FEE_TOO_LOW");
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.signer.id = 9999; })), "unknown UNKNOWN_ACCOUNT");
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.action.pop_back(); })), "refused BAD_ENVELOPE");
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.action.resize(chain::max_item_size); })),
            "refused ITEM_TOO_LARGE");
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.action = chain::encode_action(chain::AskKeys{}); })),
            "refused NOT_ALLOWED");

  const chain::Item item = signed_with([](auto&) {});
  chain::Item forged = item;
  forged.signature[0] ^= 1U;
  EXPECT_EQ(ask("/v1/items", encode(std::vector{forged})).status, 403U);
  EXPECT_EQ(ask("/v1/items", encode(std::vector(257, item))).status, 413U);
  EXPECT_EQ(ask("/v1/items", Bytes{1}).status, 400U);
  EXPECT_EQ(ask("/v1/transactions", encode(std::vector<Transaction>{})).status, 409U);
  EXPECT_EQ(venue().chain_account(dora)->nonce, 1U);

  await("the item", [&] { return verdict(item) == "final OK"; });
  EXPECT_EQ(verdict(signed_with([](auto& body) { body.salt = 1; })), "refused BAD_NONCE");
  EXPECT_EQ(venue().chain_account(dora)->nonce, 2U);
  EXPECT_GE(metric(config(voters().front()).http, "sunbook_chain_items_total"), 1U);
}

TEST_F(Wallet, EachCommandHasAnExampleAndKnowsWhenThereIsNoChain) {
  for (const char* words : {"audit", "wallet", "wallet balance", "wallet force", "admin certify",
                            "admin evidence submit", "admin propose add-book", "admin sign", "wallet claim",
                            "wallet escape", "bridge run", "bridge expel", "archive sync"})
    EXPECT_TRUE(succeed(split(fmt::format("{} --help", words))).contains(fmt::format("sunbook {} ", words)))
        << words;
  start();
  for (const char* words : {"audit", "wallet balance --account dora", "admin evidence list"})
    fail(2, "is for a chain", on_devnet(words));
}

}  // namespace
}  // namespace sunbook::test
