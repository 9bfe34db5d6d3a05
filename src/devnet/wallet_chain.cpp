// What a devnet's wallet does on a chain.
#include <fmt/format.h>

#include "devnet/wallet.hpp"
#include "runtime/clock.hpp"
#include "runtime/files.hpp"

namespace sunbook {
namespace {

constexpr size_t deposits_in_an_item = 256;

void expect_all_ok(std::span<const ItemResult> results, std::string_view what) {
  for (const ItemResult& result : results) expect_ok(result.outcome, what);
}

}  // namespace

Owner DevnetWallet::operator_account(Seat seat) const {
  const std::string name(venue_.venue().genesis().chain.value().operators[seat.value].name.view());
  return {.name = name, .id = venue_.find_account(name).value().id, .key = layout_.operator_key(seat)};
}

void DevnetWallet::deposit(std::span<const chain::Deposit> deposits) {
  if (deposits.empty()) return;
  LockFile lock(layout_.directory() / "deposit.lock");
  while (!lock.try_lock()) {
    if (stop_requested()) throw Failure("stopped while another process was depositing");
    sleep_for(millis(5));
  }
  // One whose key has been rotated is left out. Three are enough.
  std::vector<Owner> operators;
  for (const Seat seat : chain::all_seats()) {
    Owner one = operator_account(seat);
    if (venue_.find_account(one.name).value().owner == one.key.public_key)
      operators.push_back(std::move(one));
  }
  const auto attest = [&](const chain::Attest& action) {
    std::vector<ItemIntent> intents;
    intents.reserve(operators.size());
    for (const Owner& one : operators) intents.push_back(one.item(action));
    for (const ItemResult& result : venue_.submit(intents)) {
      if (result.outcome.reason != Reason::not_allowed) expect_ok(result.outcome, "a deposit");
    }
  };
  attest({});  // the node that has seen this has seen the last depositor's, and so has the right count
  u64 last = venue_.chain_info().deposits;
  for (const auto some : deposits | std::views::chunk(deposits_in_an_item)) {
    chain::Attest action{{std::from_range, some}};
    for (chain::Deposit& one : action.deposits) one.nonce = ++last;
    attest(action);
    if (venue_.chain_info().deposits < last)
      throw Failure("too few of the devnet's operators can attest a deposit");
  }
}

void DevnetWallet::post_bonds() {
  const chain::Parameters parameters = venue_.chain_info().parameters;
  std::vector<chain::Deposit> deposits;
  std::vector<ItemIntent> postings;
  for (const Seat seat : chain::all_seats()) {
    const AccountId bond = venue_.find_account(fmt::format("#bond-{}", seat.value)).value().id;
    if (!venue_.chain_account(bond).value().free[chain::bond_asset].zero()) continue;
    const Owner one = operator_account(seat);
    deposits.push_back({.owner = one.key.public_key,
                        .asset = chain::bond_asset,
                        .amount = {u128{parameters.operator_bond} + parameters.sequencer_bond}});
    postings.push_back(one.item(chain::PostBond{.for_sequencing = 1, .amount = {parameters.sequencer_bond}}));
    postings.push_back(one.item(chain::PostBond{.amount = {parameters.operator_bond}}));
  }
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
  std::vector<chain::Deposit> deposits;
  std::vector<ItemIntent> allocations;
  for (const Owner& owner : owners)
    deposits.push_back({.owner = owner.key.public_key, .asset = chain::bond_asset, .amount = cost});
  for (const auto& [to, funds] : grants) {
    deposits.push_back({.owner = to->key.public_key, .asset = funds.asset, .amount = funds.amount});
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
