// What a devnet's wallet does on a chain.
#include <fmt/format.h>

#include "devnet/anvil.hpp"
#include "devnet/wallet.hpp"
#include "runtime/clock.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

constexpr Duration credit_timeout = seconds(60);
constexpr size_t deposits_at_once = 128;  // about a fifth of a block's gas

void expect_all_ok(std::span<const ItemResult> results, std::string_view what) {
  for (const ItemResult& result : results) expect_ok(result.outcome, what);
}

}  // namespace

Owner DevnetWallet::operator_account(Seat seat) const {
  const std::string name(venue_.venue().genesis().chain.value().operators[seat.value].name.view());
  return {.name = name, .id = venue_.find_account(name).value().id, .key = layout_.operator_key(seat)};
}

void DevnetWallet::deposit(std::span<const Grant> grants) {
  if (grants.empty()) return;
  TestEthereum network(layout_);
  std::vector<ethereum::Call> calls;
  calls.reserve(grants.size());
  for (const auto& [to, funds] : grants) {
    calls.push_back(network.contract.deposit({.owner = to->key.public_key,
                                              .token = venue_.proved_asset(funds.asset).value().token,
                                              .amount = funds.amount,
                                              .name = Name::from(to->name).value_or(Name{})}));
  }
  u64 last = 0;
  {
    LockFile lock(layout_.ethereum_file("faucet.lock"));
    while (!lock.try_lock()) {
      if (stop_requested()) throw Failure("stopped while another process was depositing");
      sleep_for(millis(5));
    }
    ethereum::Sender payer(network.rpc, layout_.faucet_key(), {});
    for (const auto batch : calls | std::views::chunk(deposits_at_once)) {
      const Json receipt = payer.transact(ethereum::through_faucet(network.faucet, batch), credit_timeout);
      last = network.contract.events_in(receipt.at("logs")).back().number;
    }
  }
  network.hasten();
  for (const Time deadline = clock_now() + credit_timeout; venue_.bridge_status().state.events < last;
       sleep_for(millis(10))) {
    if (clock_now() > deadline || stop_requested())
      throw Failure("a deposit is not credited; are three of the devnet's bridge processes running?");
  }
}

void DevnetWallet::set_exits(std::span<const Owner> owners) {
  std::vector<ItemIntent> items;
  for (const Owner& owner : owners) {
    if (!venue_.chain_account(owner.id).value_or(ChainAccount{}).has_exit)
      items.push_back(
          owner.item(chain::SetExit{evm_address(layout_.payer_key(owner.key.public_key)).value()}));
  }
  expect_all_ok(venue_.submit(items), "setting an exit address");
}

void DevnetWallet::post_bonds() {
  const chain::Parameters parameters = venue_.chain_info().parameters;
  std::vector<Owner> operators;
  std::vector<ItemIntent> postings;
  for (const Seat seat : chain::all_seats()) {
    const AccountId bond = venue_.find_account(fmt::format("#bond-{}", seat.value)).value().id;
    if (!venue_.chain_account(bond).value().free[chain::bond_asset].zero()) continue;
    const Owner& one = operators.emplace_back(operator_account(seat));
    postings.push_back(one.item(chain::PostBond{.for_sequencing = 1, .amount = {parameters.sequencer_bond}}));
    postings.push_back(one.item(chain::PostBond{.amount = {parameters.operator_bond}}));
  }
  std::vector<Grant> deposits;
  deposits.reserve(operators.size());
  for (const Owner& one : operators)
    deposits.push_back(
        {&one, {chain::bond_asset, {u128{parameters.operator_bond} + parameters.sequencer_bond}}});
  set_exits(operators);
  deposit(deposits);
  for (const ItemResult& result : venue_.submit(postings)) {
    if (result.outcome.reason != Reason::not_allowed) expect_ok(result.outcome, "posting a bond");
  }
}

// Also gives `owners` what a session with those terms costs.
void DevnetWallet::allocate(std::span<const Grant> grants, std::span<const Owner> owners,
                            const OpenSession& terms) {
  const chain::Parameters parameters = venue_.chain_info().parameters;
  const Amount cost{u128{chain::least_bond(parameters, venue_.venue().limits(), terms)} +
                    parameters.session_fee};
  std::vector<Grant> deposits(std::from_range, grants);
  std::vector<ItemIntent> allocations;
  for (const Owner& owner : owners) deposits.push_back({&owner, {chain::bond_asset, cost}});
  for (const auto& [to, funds] : grants) {
    allocations.push_back(
        to->item(chain::Allocate{.group = venue_.group(), .asset = funds.asset, .amount = funds.amount}));
  }
  deposit(deposits);
  expect_all_ok(venue_.submit(allocations), "funding an account");
}

// A chain takes no session key twice, so each derives from the account's nonce before its opening.
SessionTicket DevnetWallet::chain_ticket(const Owner& owner, std::string_view purpose,
                                         const Statement& statement) {
  const auto secret_at = [&](u64 nonce) {
    return derive("sunbook v1 devnet chain session",
                  {owner.key.seed, encode(venue_.group()), encode(nonce), bytes_of(purpose)});
  };
  const u64 now = venue_.chain_account(owner.id).value().nonce;
  for (u64 nonce = now; nonce-- > 0 && !statement.sessions.empty();) {
    const Secret secret = secret_at(nonce);
    if (const SessionId id = statement.session_with(exchange_public_key(secret)); id != SessionId{})
      return {.id = id, .secret = secret};
  }
  return {.secret = secret_at(now)};
}

}  // namespace sunbook
