#include "devnet/anvil.hpp"

#include <fmt/format.h>
#include "node/venue_files.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {

namespace {

constexpr Duration mining_timeout = seconds(60);
constexpr Amount faucet_tokens{u128{1} << 120U};

std::vector<std::string> anvil_command(const DevnetLayout& layout, const std::filesystem::path& program) {
  const std::filesystem::path anvil = program.parent_path() / "anvil";
  if (!std::filesystem::exists(anvil))
    throw Failure(fmt::format("a chain's devnet needs Foundry's anvil at {}", anvil.string()));
  const std::string words = fmt::format(
      "--host {} --port {} --chain-id {} --hardfork prague --block-time 2 --mixed-mining --slots-in-an-epoch "
      "1 --state-interval 60 "
      "--prune-history 128 --no-cors --threads 1 --quiet --state",
      layout.ethereum().host(), layout.ethereum().port, layout.genesis().chain->l1_chain_id);
  auto command = std::ranges::to<std::vector<std::string>>(words | std::views::split(' '));
  command.insert(command.begin(), anvil);
  command.push_back(layout.ethereum_file("state.json"));
  return command;
}

// Only what is missing, so that a start that was cut short is finished by the next.
void deploy_contracts(const DevnetLayout& layout, TestEthereum& network) {
  const chain::Founding& founding = network.founding;
  ethereum::Sender faucet(network.rpc, layout.faucet_key(), {});
  std::vector<ethereum::Call> calls;
  std::vector<EvmAddress> tokens;
  for (const chain::AssetTerms& asset : founding.assets) {
    calls.push_back(ethereum::deploy_test_token(asset.symbol.view(), asset.decimals));
    tokens.push_back(asset.token);
  }
  calls.push_back(
      ethereum::deploy_bridge(chain::BridgeKeys::of(founding.operators), tokens, devnet_challenge_seconds));
  calls.push_back(ethereum::deploy_test_faucet());
  std::vector<ethereum::Call> filling;
  for (const EvmAddress& token : tokens) {
    filling.push_back(ethereum::token_call(token, "mint", network.faucet, faucet_tokens));
    filling.push_back(ethereum::token_call(token, "approve", founding.bridge, faucet_tokens));
  }
  calls.push_back(ethereum::through_faucet(network.faucet, filling));
  const u64 done = ethereum::number_in(network.rpc.call(
      "eth_getTransactionCount", Json::array({ethereum::hex_of(faucet.address()), "pending"})));
  if (done >= calls.size()) return;
  network.give_gas(faucet.address());
  for (const Seat seat : chain::all_seats()) {
    network.give_gas(founding.operators[seat.value].guardian_key);
    network.give_gas(
        evm_address(read_secret(layout.bridge_file(seat, "relayer.key"), layout.passphrase_file())).value());
  }
  for (const ethereum::Call& call : calls | std::views::drop(done)) faucet.transact(call, mining_timeout);
}

}  // namespace

TestEthereum::TestEthereum(const DevnetLayout& layout)
    : founding(layout.genesis().chain.value()),
      faucet(ethereum::created_address(founding.treasury, founding.assets.size() + 1)),
      rpc({ethereum::Provider::parse(layout.ethereum().text()).value()}, founding.l1_chain_id, seconds(10)) {}

void TestEthereum::give_gas(const EvmAddress& address) {
  rpc.call("anvil_setBalance", Json::array({ethereum::hex_of(address), ethereum::quantity(u128{1} << 80U)}));
}

void TestEthereum::give_tokens(ethereum::Sender& payer, const EvmAddress& token, Amount amount) {
  if (const Amount held = ethereum::token_balance(rpc, token, payer.address()); held < amount)
    payer.transact(ethereum::token_call(token, "mint", payer.address(), amount - held), mining_timeout);
}

void TestEthereum::hasten() { rpc.call("anvil_mine", Json::array({2})); }

Anvil::Anvil(const DevnetLayout& layout, const std::filesystem::path& program)
    : process(anvil_command(layout, program), layout.ethereum_file("anvil.log"),
              layout.ethereum_file("anvil.log"), SIGTERM) {
  const Url url = Url::parse(layout.ethereum().text()).value();
  while (!http_call(url, {.method = "GET", .target = "/"}, seconds(2))) {
    if (stop_requested() || process.wait(millis(10)))
      throw Failure("anvil has not started; see " + layout.ethereum_file("anvil.log").string());
  }
  TestEthereum network(layout);
  deploy_contracts(layout, network);
  network.hasten();  // it has not saved the states of earlier blocks
}

Anvil::~Anvil() {
  process.signal(SIGTERM);
  process.wait(seconds(30));
}

}  // namespace sunbook
