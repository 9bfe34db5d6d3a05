// An account's funds on their way to and from Ethereum.
#include <fmt/format.h>
#include "cli/admin_desk.hpp"
#include "cli/chain_desk.hpp"
#include "cli/node_argument.hpp"
#include "cli/terminal.hpp"
#include "core/decimal.hpp"
#include "devnet/anvil.hpp"
#include "runtime/clock.hpp"
#include "runtime/system.hpp"

namespace sunbook {

namespace {

struct CustodyFlags {
  ChainTarget target;
  std::string asset;
  std::string amount;
  std::string to;
  std::string id;
  bool wait = false;
};

PublicKey payee_of(ChainDesk& desk, const CustodyFlags& options) {
  if (options.to.starts_with("0x")) return chain::owner_of(evm_argument("--for", options.to));
  if (!options.to.empty()) return signing_key_argument("--for", options.to);
  const PublicKey owner = desk.owner();
  const std::string& name = options.target.account;
  if (const auto known = name.empty() ? std::nullopt : desk.venue().find_account(name);
      known && known->owner != owner)
    throw InputError(fmt::format("{} belongs to another key", name));
  return owner;
}

void approve(EthereumDesk& desk, const chain::Deposit& deposit, const EvmAddress& bridge) {
  const Hash allowed =
      AbiView(
          desk.rpc.read({deposit.token,
                         Abi().address(deposit.sender).address(bridge).call("allowance(address,address)")}))
          .word(0);
  if (allowed >= word_of(deposit.amount.value)) return;
  // Some tokens, USDT among them, change an allowance only from zero.
  if (allowed != Hash{}) desk.transact(ethereum::token_call(deposit.token, "approve", bridge, {}));
  desk.transact(ethereum::token_call(deposit.token, "approve", bridge, deposit.amount));
}

// A reorganization can give the deposit another number, so its receipt is read anew each time.
bool await_credit(ChainDesk& desk, const Json& hash, Duration most) {
  EthereumDesk& ethereum = desk.ethereum();
  const Duration pause = desk.target().is_devnet() ? millis(20) : seconds(4);
  for (const Time deadline = clock_now() + most; clock_now() < deadline && !stop_requested();
       sleep_for(pause)) {
    const u64 applied = desk.venue().bridge_status().state.events;
    const Json receipt = ethereum.rpc.call("eth_getTransactionReceipt", Json::array({hash}));
    const auto events = ethereum.contract.events_in(receipt.is_null() ? Json::array() : receipt.at("logs"));
    if (!events.empty() && events.front().number <= applied) return true;
  }
  return false;
}

void deposit(ChainDesk& desk, const CustodyFlags& options) {
  const ChainTarget& target = options.target;
  const auto name = target.account.empty() ? Name{} : Name::from(target.account);
  if (!name) throw InputError("a name has 1 to 64 bytes, and no control characters");
  // The genesis names the contract, so a node could otherwise name its own.
  if (!target.is_devnet() && target.genesis_id.empty())
    throw InputError("--genesis-id is needed for a deposit");
  const AssetInfo asset = desk.asset(options.asset);
  const chain::Deposit terms{.sender = desk.keys().payer_address(),
                             .owner = payee_of(desk, options),
                             .token = desk.venue().proved_asset(asset.id).value().token,
                             .amount = amount_argument(options.amount, asset),
                             .name = options.to.empty() ? *name : Name{}};
  EthereumDesk& ethereum = desk.ethereum();
  std::optional<TestEthereum> devnet;
  if (target.is_devnet())
    devnet.emplace(DevnetLayout(target.directory)).give_tokens(ethereum.sender(), terms.token, terms.amount);
  if (const Amount held = ethereum::token_balance(ethereum.rpc, terms.token, terms.sender);
      held < terms.amount)
    throw Failure(fmt::format("{} holds only {} {}", evm_address_text(terms.sender),
                              format_units(held, asset.decimals), options.asset));
  approve(ethereum, terms, desk.venue().venue().genesis().chain->bridge);
  const Json hash = ethereum.transact(ethereum.contract.deposit(terms)).at("transactionHash");

  Json report{{"status", "sent"}, {"transaction", hash}, {"from", evm_address_text(terms.sender)}};
  try {
    if (devnet) devnet->hasten();
    if (await_credit(desk, hash, seconds(options.wait ? 86'400 : target.timeout))) {
      const Json account = desk.venue().get("/v1/chain/accounts/" + to_hex(terms.owner));
      report["status"] = account.is_null() ? "returned" : "final";
      if (!account.is_null()) {
        report.update(
            {{"account", account.at("name")}, {"id", account.at("id")}, {"exit", account.at("exit")}});
        if (account.at("exit").is_null() && options.to.empty() && !chain::evm_owner(terms.owner)) {
          // An account can do nothing before it has an exit, so its first item replaces none.
          desk.transact(chain::SetExit{terms.sender}, true);
          report["exit"] = evm_address_text(terms.sender);
        }
      }
    } else {
      fmt::println(
          stderr,
          "sunbook: it is credited once Ethereum has finalized it, in about 15 minutes; do not repeat it");
    }
  } catch (const Failure& failure) {
    fmt::println(stderr, "sunbook: the deposit is made, so do not repeat it, but {}", failure.what());
  }
  print_report(report, target.json);
  if (report.at("status") == "returned")
    throw Failure("the chain has no room for another account; take it back with: sunbook wallet claim");
}

void withdraw(ChainDesk& desk, const CustodyFlags& options) {
  const AssetInfo asset = desk.asset(options.asset);
  const Amount amount = amount_argument(options.amount, asset);
  const EvmAddress to = options.to.empty() ? EvmAddress{} : evm_argument("--to", options.to);
  if (!options.to.empty() && to == EvmAddress{}) throw InputError("--to must not be the zero address");
  desk.submit(chain::Withdraw{.asset = asset.id, .amount = amount, .recipient = to});
}

void cancel_withdrawal(ChainDesk& desk, const CustodyFlags& options) {
  desk.submit(chain::CancelWithdraw{static_cast<u32>(number_argument("the id", options.id, ~u32{0}))});
}

void set_exit(ChainDesk& desk, const CustodyFlags& options) {
  desk.submit(chain::SetExit{evm_argument("the address", options.to)});
}

}  // namespace

void add_custody_commands(Arguments wallet) {
  const auto options = std::make_shared<CustodyFlags>();
  const auto add = [&](const std::string& name, const std::string& about, const std::string& example,
                       Needs needs, void (*run)(ChainDesk&, const CustodyFlags&)) {
    return add_chain_command(
        wallet, name, about, fmt::format("sunbook wallet {} {}--account alice --dir demo", name, example),
        needs, options->target, [options, run](ChainDesk& desk) { run(desk, *options); });
  };
  Arguments paying = add("deposit", "Send tokens to the bridge; the first deposit makes the account",
                         "USDT 250.5 ", Needs::account, deposit);
  Arguments leaving = add("withdraw", "Ask for free funds to be paid out on Ethereum", "USDT 250.5 ",
                          Needs::signer, withdraw);
  for (Arguments command : {paying, leaving}) {
    command.required("asset", options->asset, "The asset's symbol");
    command.required("amount", options->amount, "In whole coins, with a decimal point");
  }
  paying.text("--for", options->to, "Another owner: a public key file, a key in hex, or an Ethereum address");
  paying.flag("--wait", options->wait, "Until it is credited, and not only for --timeout");
  leaving.text("--to", options->to, "An Ethereum address, if not the account's exit");
  add_payer_options(paying, options->target);
  add("cancel-withdrawal", "Take a withdrawal back, until a post has it", "7 ", Needs::signer,
      cancel_withdrawal)
      .required("id", options->id, "The withdrawal's id");
  add("set-exit", "Say where the funds go if the chain stops", "0x00112233445566778899aabbccddeeff00112233 ",
      Needs::signer, set_exit)
      .required("address", options->to, "An Ethereum address");
}

}  // namespace sunbook
