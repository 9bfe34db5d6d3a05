// An account's funds on a chain.
#include <fmt/format.h>

#include "audit/proofs.hpp"
#include "cli/chain_desk.hpp"
#include "cli/terminal.hpp"
#include "runtime/clock.hpp"

namespace sunbook {
namespace {

using chain::LeafKind;

struct WalletFlags {
  ChainTarget target;
  std::string asset;
  std::string amount;
  std::string to;
  std::string id;
};

template <class Transfer>
void transfer(ChainDesk& desk, const WalletFlags& options) {
  const AssetInfo asset = desk.asset(options.asset);
  desk.submit(
      Transfer{.group = desk.group(), .asset = asset.id, .amount = amount_argument(options.amount, asset)});
}

void move(ChainDesk& desk, const WalletFlags& options) {
  const AssetInfo asset = desk.asset(options.asset);
  const GroupId to{
      static_cast<u16>(number_argument("--to", options.to, desk.venue().venue().genesis().group_count - 1U))};
  if (to == desk.group()) throw InputError("--to must be another group than --group");
  desk.submit(chain::MoveFunds{
      .from = desk.group(), .to = to, .asset = asset.id, .amount = amount_argument(options.amount, asset)});
}

void show_account(ChainDesk& desk, const WalletFlags& options) {
  Json account = desk.account();
  if (options.target.json) return print_report(account, true);
  Json withdrawals = account.at("withdrawals");
  Json sessions = account.at("sessions");
  const Json assets = account.at("free");
  for (Json& one : withdrawals) {
    const Json& asset = assets.at(one.at("asset").get<size_t>() - 1);
    one["asset"] = asset.at("symbol");
    one["amount"] = coins_text(one.at("amount"), asset.at("decimals"));
  }
  for (Json& one : sessions) one["bond"] = coins_text(one.at("bond"), assets.at(0).at("decimals"));
  for (const char* list : {"free", "withdrawals", "sessions"}) account.erase(list);
  print_report(account, false);
  print_section("Withdrawals", withdrawals, {"id", "asset", "amount", "recipient", "posted"});
  print_section("Sessions", sessions, {"group", "id", "standing", "bond", "bound", "anchored"});
}

// One that is proved to be absent is all zeros.
template <class Leaf>
std::pair<Leaf, chain::StateCommit> proved_leaf(ChainDesk& desk, const chain::LeafKey& key) {
  const chain::CertifiedLeaf proof = desk.venue().proved_leaf(key);
  return {proof.leaf.leaf ? decode<Leaf>(*proof.leaf.leaf).value() : Leaf{}, proof.certified.commit};
}

void show_balance(ChainDesk& desk, const WalletFlags& options) {
  const Json account = desk.account();
  const u32 id = account.at("id");
  const Venue& venue = desk.venue().venue();
  desk.await_next_commit();
  const auto [own, commit] = proved_leaf<chain::AccountLeaf>(desk, {.kind = LeafKind::account, .id = id});
  if (!options.target.key_file.empty() && own.owner != desk.owner())
    throw Failure("the certified state does not give that account to this key");
  Json rows = Json::array();
  Amount bonds;
  for (AssetId asset{1}; const auto terms = desk.venue().proved_asset(asset); ++asset.value) {
    const auto coins = [&](Amount amount) { return format_units(amount, terms->decimals); };
    const auto [leaf, of] =
        proved_leaf<chain::BalanceLeaf>(desk, {.kind = LeafKind::balance, .id = id, .asset = asset});
    if (of.second < commit.second)
      throw Failure("the node proves a balance by an older state than the account");
    if (asset == chain::bond_asset) bonds = leaf.pledged;
    rows.push_back({{"symbol", terms->symbol.view()},
                    {"free", coins(leaf.free)},
                    {"allocated", coins(leaf.allocated)},
                    {"held", coins(leaf.held)},
                    {"transit", coins(leaf.transit)},
                    {"leaving", coins(leaf.leaving)},
                    {"height", of.height.value}});
  }
  const u64 now = second_of(clock_now());
  if (now > commit.second + 60)
    fmt::println(stderr,
                 "sunbook: this state is {} seconds old; the chain has stopped, or the node is behind",
                 now - commit.second);
  Json report{{"account", account.at("name")},
              {"id", id},
              {"owner", to_hex(own.owner)},
              {"genesis_id", to_hex(venue.id())},
              {"session_bonds", format_units(bonds, desk.bond_asset().decimals)},
              {"exit", own.exit == EvmAddress{} ? Json() : Json(evm_address_text(own.exit))},
              {"verified", true},
              {"age_s", now - std::min(now, commit.second)}};
  if (options.target.json) report["balances"] = rows;
  print_report(report, options.target.json);
  if (!options.target.json)
    print_section("Balances", rows, {"symbol", "free", "allocated", "held", "transit", "leaving", "height"});
}

void show_receipt(ChainDesk& desk, const WalletFlags& options) {
  const auto id = array_from_hex<Hash>(options.id);
  if (!id) throw InputError("an item's id is 64 hexadecimal digits");
  desk.await_next_commit();
  const auto receipt = desk.venue()
                           .proved_leaf({.kind = LeafKind::receipt, .item = *id})
                           .leaf.leaf.and_then(decode<chain::ItemReceipt>);
  if (!receipt) {
    throw Failure(
        "it is not among the last 65,536 final items. It can still take effect until its signer has "
        "used its nonce, which any later item does");
  }
  Json report{{"id", options.id}, {"status", receipt->under_way != 0 ? "pending" : "final"}};
  if (receipt->under_way == 0)
    report.update({{"reason", reason_text(receipt->outcome.reason)}, {"created", receipt->outcome.created}});
  report.update({{"height", receipt->height.value}, {"index", receipt->index}, {"verified", true}});
  print_report(report, options.target.json);
}

}  // namespace

void add_wallet(Arguments program) {
  Arguments wallet = program.command("wallet", "Manage an account's funds and sessions on a chain",
                                     "sunbook wallet balance --account alice --dir demo");
  wallet.needs_a_command();
  const auto options = std::make_shared<WalletFlags>();
  const auto add = [&](const std::string& name, const std::string& about, const std::string& example,
                       Needs needs, void (*run)(ChainDesk&, const WalletFlags&)) {
    return add_chain_command(wallet, name, about,
                             fmt::format("sunbook wallet {} {} --dir demo", name, example), needs,
                             options->target, [options, run](ChainDesk& desk) { run(desk, *options); });
  };
  const auto for_amount = [&](const std::string& name, const std::string& about, const std::string& more,
                              Needs needs, void (*run)(ChainDesk&, const WalletFlags&)) {
    Arguments command = add(name, about, fmt::format("USDT 250.5 {}--account alice", more), needs, run);
    command.required("asset", options->asset, "The asset's symbol");
    command.required("amount", options->amount, "In whole coins, with a decimal point");
    return command;
  };

  add("account", "Show an account's withdrawals and sessions", "--account alice", Needs::account,
      show_account);
  add("balance", "Show an account's funds, and check their proofs", "--account alice", Needs::account,
      show_balance);
  add("receipt", "Show what became of an item, and check its proof", "ITEM_ID", Needs::chain, show_receipt)
      .required("id", options->id, "The item's id");
  add_group_option(for_amount("allocate", "Put free funds into a group, to trade with", "", Needs::signer,
                              transfer<chain::Allocate>),
                   options->target);
  add_group_option(
      for_amount("deallocate", "Take funds out of a group", "", Needs::signer, transfer<chain::Deallocate>),
      options->target);
  Arguments onward =
      for_amount("move", "Move funds from one group to another", "--group 0 --to 1 ", Needs::signer, move);
  add_group_option(onward, options->target);
  onward.required("--to", options->to, "The other group");
  add_custody_commands(wallet);
  add_claim_command(wallet);
  add_escape_command(wallet);
  add_session_commands(wallet);
}

}  // namespace sunbook
