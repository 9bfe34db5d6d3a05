// A chain's devnet, with its Ethereum at hand.
#pragma once

#include <fmt/format.h>
#include <boost/algorithm/string/replace.hpp>
#include "core/decimal.hpp"
#include "node/venue_files.hpp"
#include "process/chain_program.hpp"

namespace sunbook::test {

class Bridged : public ChainProgram {
 protected:
  void open(std::string_view storage = busy_storage, DevnetShape shape = {}) {
    shape.chain = true;
    start(storage, shape);
    network.emplace(layout());
  }
  void TearDown() override {
    for (u8 seat = 0; seat < chain::seats && HasFailure(); ++seat)
      fmt::println("{}", read_file(layout().bridge_file({seat}, "bridge.log")));
    ChainProgram::TearDown();
  }

  [[nodiscard]] DevnetLayout layout() const { return DevnetLayout(dir); }
  ethereum::Contract& contract() { return network->contract; }
  void skip(u64 time) {
    network->rpc.call("evm_increaseTime", Json::array({time}));
    network->rpc.call("anvil_mine", Json::array({3}));
  }
  [[nodiscard]] const chain::AssetTerms& asset(std::string_view symbol) const {
    return *std::ranges::find(network->founding.assets, symbol,
                              [](const chain::AssetTerms& one) { return one.symbol.view(); });
  }
  [[nodiscard]] EvmAddress exit_of(std::string_view account) const {
    return evm_address(layout().payer_key(layout().owner_key(account).public_key)).value();
  }
  // In whole coins, on Ethereum.
  std::string held_by(const EvmAddress& holder, std::string_view symbol) {
    return format_units(ethereum::token_balance(network->rpc, asset(symbol).token, holder),
                        asset(symbol).decimals);
  }
  std::vector<ethereum::Proposal> posts() { return contract().proposals(ethereum::Docket::posts, 0, 1000); }
  // Until the contract has a later post than that.
  ethereum::Proposal await_post(u64 cuts_before) {
    std::vector<ethereum::Proposal> all;
    await("a post", [&] { return !(all = posts()).empty() && all.back().number > cuts_before; });
    return all.back();
  }
  // Returns the post that has it.
  ethereum::Proposal withdraw(const std::string& words) {
    const u32 id = run("wallet withdraw " + words).at("id");
    chain::BridgeState state;
    await("a cut", [&] { return (state = venue().bridge_status().state).posted >= id; });
    return await_post(state.cuts - 1);
  }
  // By a stranger, who has these operators' bridge keys.
  void sign_and_send(const chain::Instruction& instruction, u8 signers = 4) {
    chain::Petition petition{instruction};
    for (u8 seat = 0; seat < signers; ++seat) {
      const Secret key = read_secret(layout().bridge_file({seat}, "bridge.key"), layout().passphrase_file());
      petition.signatures.push_back(
          {evm_address(key).value(), evm_sign(key, id_of(network->founding, instruction))});
    }
    std::ranges::sort(petition.signatures, {}, &chain::KeySignature::key);
    send_call(contract().carry_out(petition, contract().keys()));
  }
  Json send_call(const ethereum::Call& call) {
    ethereum::Sender stranger(network->rpc, {1}, {});
    network->give_gas(stranger.address());
    return stranger.transact(call, seconds(60));
  }
  void edit_bridge(u8 seat, const std::string& from, const std::string& to) {
    const auto file = layout().bridge_file({seat}, "bridge.toml");
    write_file(file, boost::replace_first_copy(read_file(file), from, to));
    running->start_service(fmt::format("bridge-{}", seat));
  }

  std::optional<TestEthereum> network;
};

}  // namespace sunbook::test
