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
      if (account.is_null())
        throw Failure("the chain has no room for another account; take it back with: sunbook wallet claim");
      report.update(
          {{"account", account.at("name")}, {"id", account.at("id")}, {"exit", account.at("exit")}});
      if (account.at("exit").is_null() && options.to.empty() && !chain::evm_owner(terms.owner)) {
        // An account can do nothing before it has an exit, so its first item replaces none.
        desk.transact(chain::SetExit{terms.sender}, true);
        report["exit"] = evm_address_text(terms.sender);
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

class Claims {
 public:
  Claims(ChainDesk& desk, const CustodyFlags& options)
      : desk_(desk), ethereum_(desk.ethereum()), payer_(desk.keys().payer_address()) {
    if (!options.id.empty()) only_ = static_cast<u32>(number_argument("the id", options.id, ~u32{0}));
    if (!options.target.account.empty() && options.target.key_file.empty()) {
      account_ = desk.account();
    } else if (desk.keys().has_key()) {
      account_ = desk.venue().get("/v1/chain/accounts/" + to_hex(desk.owner()));
    }
    for (const Json& one : account_.is_null() ? Json::array() : account_.at("withdrawals")) {
      if (!only_ || one.at("id") == *only_) unripe_.insert(one.at("id").get<u32>());
    }
  }

  // Whatever the anchor has, unless this has seen it.
  void claim_what_is_ripe() {
    const ethereum::AnchorPost anchor = ethereum_.contract.anchor();
    if (anchor.id == std::exchange(seen_, anchor.id)) return;
    const chain::Post post = desk_.venue().anchorage(anchor.id, anchor.number).post;
    const auto is_own = [&](const chain::Payout& payout) {
      if (only_) return payout.id == *only_;
      return payout.account >= chain::first_stray
                 ? payout.recipient == payer_
                 : !account_.is_null() && account_.at("id") == payout.account;
    };
    for (const auto& payout : desk_.venue().payouts(post, is_own)) claim(post, payout);
  }

  [[nodiscard]] const std::set<u32>& unripe() const { return unripe_; }
  Json rows = Json::array();

 private:
  chain::AssetTerms asset_of(const EvmAddress& token) {
    for (AssetId asset{1}; const auto terms = desk_.venue().proved_asset(asset); ++asset.value) {
      if (terms->token == token) return *terms;
    }
    return terms_of(token, {});
  }

  void claim(const chain::Post& post, const chain::Proved<chain::Payout>& proved) {
    const chain::Payout& payout = proved.leaf;
    unripe_.erase(payout.id);
    const Amount before{ethereum_.contract.number<u128>("claimed(uint64)", Abi().number(payout.id))};
    if (before >= payout.amount) return;
    const chain::AssetTerms asset = asset_of(payout.token);
    Json row{{"id", payout.id},
             {"to", evm_address_text(payout.recipient)},
             {"transaction", nullptr},
             {"refused", nullptr}};
    Amount paid;
    try {
      const Json receipt = ethereum_.transact(ethereum_.contract.claim(post, proved));
      paid = ethereum_.contract.paid_in(receipt);
      row["transaction"] = receipt.at("transactionHash");
    } catch (const ethereum::Reverted& reverted) {
      row["refused"] = explain(reverted);
    }

    row.update({{"asset", asset.symbol.view()},
                {"paid", format_units(paid, asset.decimals)},
                {"left", format_units(payout.amount - before - paid, asset.decimals)}});
    rows.push_back(row);
  }

  ChainDesk& desk_;
  EthereumDesk& ethereum_;
  EvmAddress payer_;
  std::optional<u32> only_;
  Json account_;

  std::set<u32> unripe_;
  Hash seen_{};
};

void claim(ChainDesk& desk, const CustodyFlags& options) {
  if (desk.ethereum().contract.flag("escaped()"))
    throw Failure("the bridge is in escape, which pays withdrawals too; see: sunbook wallet escape --help");
  Claims claims(desk, options);
  for (claims.claim_what_is_ripe(); options.wait && !claims.unripe().empty(); claims.claim_what_is_ripe())
    sleep_for(seconds(options.target.is_devnet() ? 1 : 12));
  if (options.target.json) {
    print_report({{"claims", claims.rows}, {"waiting", claims.unripe()}}, true);
  } else if (!claims.rows.empty()) {
    print_table(claims.rows, {"id", "asset", "paid", "left", "to", "transaction"});
  }
  for (const Json& row : claims.rows) {
    if (!row.at("refused").is_null())
      throw Failure(
          fmt::format("withdrawal {}: {}", row.at("id").dump(), row.at("refused").get<std::string>()));
  }
  if (claims.unripe().empty() && claims.rows.empty())
    throw Failure(options.id.empty()
                      ? "there is nothing to claim"
                      : "there is nothing to claim: that one is paid, or is in no post that has matured");
  if (claims.unripe().empty()) return;
  const std::string why = fmt::format(
      "no post with withdrawal {} has outlived its challenge period of {} seconds yet; --wait waits for that",
      *claims.unripe().begin(), desk.ethereum().contract.number("CHALLENGE_PERIOD()"));
  if (claims.rows.empty()) throw Failure(why);
  fmt::println(stderr, "sunbook: {}", why);
}

}  // namespace

chain::AssetTerms terms_of(const EvmAddress& token, std::span<const chain::AssetTerms> assets) {
  const auto found = std::ranges::find(assets, token, &chain::AssetTerms::token);
  return found != assets.end() ? *found : chain::AssetTerms{.symbol = *Symbol::from("?")};
}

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
  Arguments claiming = add("claim", "Have the bridge pay the withdrawals that have outlived their challenge",
                           "", Needs::account, claim);
  claiming.text("id", options->id, "One withdrawal, of any account");
  claiming.flag("--wait", options->wait, "For those that have not yet");
  for (Arguments command : {paying, claiming}) add_payer_options(command, options->target);
  add("cancel-withdrawal", "Take a withdrawal back, until a post has it", "7 ", Needs::signer,
      cancel_withdrawal)
      .required("id", options->id, "The withdrawal's id");
  add("set-exit", "Say where the funds go if the chain stops", "0x00112233445566778899aabbccddeeff00112233 ",
      Needs::signer, set_exit)
      .required("address", options->to, "An Ethereum address");
}

}  // namespace sunbook
