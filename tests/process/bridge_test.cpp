// Funds between a chain and its contract, on anvil.
#include "process/bridged.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {

namespace {

using ethereum::Standing;

class Bridge : public Bridged {
 protected:
  // Dora sells Emil 0.5 BTC at 60,000.
  void trade_a_half() {
    run("wallet deposit BTC 20 --account dora");
    run("wallet deposit USDT 2000 --account dora");
    run("wallet deposit USDT 50000 --account emil");
    for (const auto& [who, funds, side] :
         {std::tuple{"dora", "BTC 1", "sell"}, {"emil", "USDT 40000", "buy"}}) {
      const std::string session = fmt::format(" --account {} --session-key {}", who, path(who));
      run(fmt::format("wallet allocate {} --account {}", funds, who));
      run("wallet open-session --disconnect-ms 0" + session);
      run(fmt::format("wallet force {} --book BTC/USDT --price 600000 --qty 5000 --id 1{}", side, session));
    }
    await("the settlement", [&] { return funds("emil", "BTC").at("allocated") == "0.50000000"; });
  }
  Json funds(const std::string& account, std::string_view symbol) {
    const Json report = run("wallet balance --account " + account);
    EXPECT_EQ(report.at("verified"), true);
    return *std::ranges::find(report.at("balances"), Json(symbol),
                              [](const Json& row) { return row.at("symbol"); });
  }
  ethereum::Proposal proposal(const Hash& id) {
    const auto all = posts();
    return std::ranges::find_last(all, id, &ethereum::Proposal::id).front();
  }
};

TEST_F(Bridge, DepositTradeWithdrawAndClaimAreExact) {
  open();
  trade_a_half();
  EXPECT_EQ(held_by(network->founding.bridge, "BTC"), "20.00000000");
  run("wallet deallocate BTC 0.5 --account emil");
  run("wallet deallocate USDT 29990 --account dora");
  run("wallet withdraw BTC 0.5 --account emil");
  run("wallet withdraw BTC 3 --account dora");
  withdraw("USDT 29990 --account dora");
  fail(1, "challenge period", on_devnet("wallet claim --account emil"));
  skip(devnet_challenge_seconds);

  run("wallet claim --account emil");
  EXPECT_EQ(held_by(exit_of("emil"), "BTC"), "0.50000000");
  fail(1, "nothing to claim", on_devnet("wallet claim --account emil"));
  EXPECT_EQ(run("wallet claim --account dora").at("claims").at(0).at("left"), "1.50000000")
      << "the daily cap";
  fail(1, "last 24 hours", on_devnet("wallet claim --account dora"));
  skip(86'400);
  run("wallet claim --account dora");
  EXPECT_EQ(held_by(exit_of("dora"), "BTC"), "3.00000000");
  EXPECT_EQ(held_by(exit_of("dora"), "USDT"), "29990.000000");
  EXPECT_EQ(held_by(network->founding.bridge, "BTC"), "16.50000000");
  EXPECT_GT(metric(config(voters().front()).http, "sunbook_chain_anchor_age_seconds"), 0U);
  await("the chain to hear of it",
        [&] { return run("wallet account --account dora").at("withdrawals").empty(); });
  for (const Json status = run("bridge status"); const Json& one : status.at("assets"))
    EXPECT_EQ(one.at("held"), one.at("in_accounts"));
}

TEST_F(Bridge, ADepositThatIsReorganizedAwayIsNeverCredited) {
  open();
  run("wallet deposit USDT 5 --account dora");
  await_post(0);  // or its block could bury the deposit
  network->rpc.call("evm_setIntervalMining", Json::array({0}));
  network->rpc.call("evm_setAutomine", Json::array({true}));
  const u64 before = contract().number("events()");
  const chain::Deposit lost{
      .owner = layout().owner_key("dora").public_key, .token = asset("USDT").token, .amount = {700'000'000}};
  ethereum::Sender(network->rpc, layout().faucet_key(), {})
      .transact(ethereum::through_faucet(network->faucet, std::array{contract().deposit(lost)}), seconds(60));
  ASSERT_EQ(contract().number("events()"), before + 1);
  sleep_for(seconds(2));  // ten turns of each watcher
  network->rpc.call("anvil_reorg", Json::array({1, Json::array()}));
  ASSERT_EQ(contract().number("events()"), before);

  run("wallet deposit USDT 1 --account dora");
  EXPECT_EQ(funds("dora", "USDT").at("free"), "6.000000");
}

TEST_F(Bridge, TheGuardiansKillAFalsePostAndRotationUnaidedAndTheSignersAreSlashed) {
  open();
  run("wallet deposit USDT 100 --account dora");
  const ethereum::Proposal genuine = withdraw("USDT 1 --account dora");
  const chain::Payout loot{
      .id = 99, .token = asset("USDT").token, .amount = {1'000'000}, .recipient = {0xba, 0xd0}};
  const chain::Post forged{.number = genuine.number,
                           .withdrawal_root = leaf_of(loot),
                           .withdrawals = 1,
                           .totals = {{loot.token, loot.amount}}};
  sign_and_send(forged);
  chain::Rotation coup{.nonce = 1, .keys = contract().keys()};
  coup.keys.signers[4] = loot.recipient;
  sign_and_send(coup);

  await("the kills", [&] {
    return proposal(id_of(network->founding, forged)).standing == Standing::killed &&
           contract().proposals(ethereum::Docket::rotations, 0, 1).at(0).standing == Standing::killed;
  });
  await("the convictions", [&] { return run("admin evidence count").at("bad_post") == 4; });
  EXPECT_EQ(run("admin chain").at("operators").at(4).at("bond"), "20000000000000");
  skip(devnet_challenge_seconds);
  EXPECT_THROW(send_call(contract().claim(forged, {loot})), ethereum::Reverted);
  EXPECT_EQ(run("wallet claim --account dora").at("claims").at(0).at("paid"), "1.000000");
}

TEST_F(Bridge, AGuardianWithoutItsNodeVetoesAndOneThatComesTooLatePauses) {
  open();
  for (u8 seat = 0; seat < chain::seats; ++seat) running->stop_service(fmt::format("bridge-{}", seat));
  sign_and_send(chain::Post{.number = 900});
  skip(devnet_challenge_seconds);
  kill_nodes({voters().front()});
  sign_and_send(chain::Post{.number = 901});
  skip(devnet_challenge_seconds / 2);
  running->start_service("bridge-0");
  await("the veto", [&] { return posts().back().standing == Standing::vetoed; });
  EXPECT_EQ(contract().anchor().number, 900U);

  for (const char* name : {"bridge-1", "bridge-2", "bridge-3"}) running->start_service(name);
  await("the false anchor's end", [&] { return contract().anchor().number < 900; });
  EXPECT_TRUE(contract().flag("paused()"));
  await("a line in the log",
        [&] { return read_file(layout().bridge_file({1}, "bridge.log")).contains("the bridge is paused"); });
}

TEST_F(Bridge, FourOperatorsOutlastOneThatVetoesAndDoesNotSign) {
  open();
  run("wallet deposit USDT 100 --account dora");
  running->stop_service("bridge-4");
  const Hash id = withdraw("USDT 1 --account dora").id;
  succeed({"bridge", "veto", to_hex(id), "--config", layout().bridge_file({4}, "bridge.toml")});
  succeed({"bridge", "veto", to_hex(withdraw("USDT 2 --account dora").id), "--config",
           layout().bridge_file({4}, "bridge.toml")});
  skip(u64{73} * 3600);
  await("an override", [&] { return posts().back().overrode; });
  skip(devnet_challenge_seconds);
  run("wallet claim --account dora");
  EXPECT_EQ(held_by(exit_of("dora"), "USDT"), "3.000000");
}

TEST_F(Bridge, GovernanceRotatesKeysListsATokenAndEndsAPause) {
  open(busy_storage, {.epoch_seconds = shortest_epoch_seconds});
  const auto guardian = [&](u8 seat, const std::string& words) {
    return split(
        fmt::format("bridge {} --config {}", words, layout().bridge_file({seat}, "bridge.toml").string()));
  };
  fail(2, "no post or rotation with that id", guardian(4, "veto " + to_hex(Hash{1})));
  succeed(guardian(4, "pause"));
  fail(1, "paused the bridge", on_devnet("wallet deposit USDT 1 --account dora"));
  for (u8 seat = 0; seat < 4; ++seat) succeed(guardian(seat, "expel 4"));
  fail(2, "not one of the contract's guardians", guardian(4, "pause"));

  std::string motion = "rotate-bridge-keys 4";
  for (const std::string kind : {"bridge", "guardian"}) {
    const Json made = Json::parse(succeed(
        {"keygen", "--evm", "--json", "--out", path(kind), "--passphrase-file", layout().passphrase_file()}));
    motion += fmt::format(" --{}-key {}", kind, made.at("address").get<std::string>());
    edit_bridge(4, fmt::format("\"{}.key\"", kind), fmt::format(R"(["{}.key", "{}"])", kind, path(kind)));
  }
  const std::string token = send_call(ethereum::deploy_test_token("ETH", 18)).at("contractAddress");
  pass(motion);
  pass("add-asset ETH --decimals 18 --worth 3000 --token " + token);
  pass("unpause-bridge 1");
  await("the unpause", [&] { return contract().number("pausedUntil()") < u64{1} << 40U; });
  await("the rotation", [&] { return contract().count(ethereum::Docket::rotations) == 1; });
  await("the listing",
        [&] { return contract().flag("listed(address)", Abi().address(parse_evm_address(token).value())); });
  skip(u64{72} * 3600);
  await("the new keys", [&] { return venue().bridge_status().state.in_force.nonce == 1; });
  EXPECT_EQ(run("bridge status").at("keys_agree"), true);

  running->stop_service("bridge-0");
  EXPECT_EQ(run("wallet deposit ETH 2 --account dora").at("status"), "final");
  run("wallet deposit USDT 1 --account dora");
  withdraw("ETH 0.125 --account dora");
  skip(devnet_challenge_seconds);
  EXPECT_EQ(run("wallet claim --account dora").at("claims").at(0).at("paid"), "0.125000000000000000");
}

TEST_F(Bridge, WithEveryOperatorGoneEachEscapesFromTheArchiveAndNothingIsLeft) {
  open(busy_storage, {.archive = true});
  trade_a_half();
  succeed({"keygen", "--out", path("silent.key")});
  run("wallet deposit USDT 9 --account emil --for " + path("silent.key.pub"));
  withdraw("BTC 3 --account dora");
  skip(devnet_challenge_seconds);
  run("wallet claim --account dora");
  withdraw("USDT 100 --account emil");
  fail(1, "escape opens only", on_devnet("wallet escape --account dora"));
  for (u8 seat = 0; seat < chain::seats; ++seat) running->stop_service(fmt::format("bridge-{}", seat));
  EXPECT_EQ(run("wallet deposit BTC 0.25 --timeout 1 --account emil").at("status"), "sent");
  running.reset();
  for (const NodeConfig& node : layout().configs()) std::filesystem::remove_all(node.data);

  Child ethereum(scratch.path(), {"devnet", "--dir", dir, "--only-ethereum"});
  eventually([&] { return !ethereum.out().empty(); });
  network.emplace(layout());
  skip(u64{14} * 86'400 + 3600);
  const Json foreseen = run("wallet escape --dry-run --account dora").at("payments");
  EXPECT_FALSE(contract().flag("escaped()"));
  EXPECT_EQ(run("wallet escape --account dora").at("payments").size(), foreseen.size());
  fail(1, "paid it already", on_devnet("wallet escape --account dora"));
  run("wallet escape --account emil");
  run("wallet escape --key " + path("silent.key"));
  for (const char* name : {"operator-0", "operator-1", "operator-2", "operator-3", "operator-4", "fees",
                           "alice", "bob", "#fees"})
    run(fmt::format("wallet escape --account {}", name));

  EXPECT_EQ(held_by(exit_of("dora"), "BTC"), "19.50000000");
  EXPECT_EQ(held_by(exit_of("emil"), "BTC"), "0.75000000");
  // Each has paid for three items and a session. The maker has paid 3 and 0.00001, and the taker 12.
  EXPECT_EQ(held_by(exit_of("dora"), "USDT"), "31995.969990");
  EXPECT_EQ(held_by(exit_of("emil"), "USDT"), "19995.970000");
  EXPECT_EQ(held_by(exit_of("operator-3"), "USDT"), "30000000.000000");
  EXPECT_EQ(held_by(network->founding.bridge, "BTC"), "0.00000000");
  EXPECT_EQ(held_by(network->founding.bridge, "USDT"), "0.000000");
  ethereum.process().signal(SIGINT);
  EXPECT_EQ(ethereum.finish(), 0);
}

TEST_F(Bridge, AContractIsDeployedForANewChain) {
  open();
  succeed({"keygen", "--evm", "--out", path("gas.key")});
  Command command =
      split(fmt::format("bridge deploy --json --ethereum {} --payer {} --token {}",
                        layout().ethereum().text(), path("gas.key"), evm_address_text(asset("BTC").token)));
  for (u8 seat = 0; seat < chain::seats; ++seat)
    command.append_range(
        Command{"--bridge-key", evm_address_text({1, seat}), "--guardian-key", evm_address_text({2, seat})});
  fail(1, "serves the Ethereum chain 31337", command);
  command.append_range(Command{"--l1-chain-id", "31337"});
  network->give_gas(evm_address(read_secret(path("gas.key"))).value());
  ethereum::Contract made(
      network->rpc, parse_evm_address(Json::parse(succeed(command)).at("bridge").get<std::string>()).value());
  EXPECT_EQ(made.number("CHALLENGE_PERIOD()"), 3600U);
  EXPECT_EQ(made.keys().guardians[3], (EvmAddress{2, 3}));
}

}  // namespace

}  // namespace sunbook::test
