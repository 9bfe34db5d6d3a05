// How funds come in, pass between the chain and its groups, and leave.
#include "chain/rules.hpp"

#include <deque>

namespace sunbook::chain {

namespace {

constexpr size_t attestations_needed = 3;
constexpr u64 most_deposits_ahead = 1024;
constexpr u32 most_withdrawals = 16;  // of an account

Reason check_amount(const Step& step, AssetId asset, Amount amount) {
  if (!step.state.has_asset(asset)) return Reason::unknown_asset;
  return amount.zero() ? Reason::bad_value : Reason::ok;
}

void send_in(Step& step, GroupId group, const Hash& item, const FundsKey& to, Amount amount) {
  step.funds(to.account, to.asset).transit += amount;
  step.direct(group, sunbook::Action{Credit{.account = to.account, .asset = to.asset, .amount = amount}},
              {.kind = Errand::Kind::credit, .item = item, .funds = to, .amount = amount});
}

Outcome take_out(Step& step, GroupId group, AssetId asset, Amount amount, std::optional<GroupId> onward) {
  if (const Reason reason = check_amount(step, asset, amount); reason != Reason::ok) return {reason};
  if (!step.has_group(group) || (onward && (!step.has_group(*onward) || onward == group)))
    return {Reason::bad_value};
  step.direct(
      group, sunbook::Action{Debit{.account = step.account, .asset = asset, .amount = amount}},
      {.kind = Errand::Kind::debit, .item = step.item, .funds = {step.account, asset}, .onward = onward});
  return {};
}

void finish_errand(Step& step, const Errand& errand, Amount debited) {
  if (errand.kind == Errand::Kind::credit)
    step.funds(errand.funds.account, errand.funds.asset).transit -= errand.amount;
  if (errand.kind != Errand::Kind::debit) return step.conclude(errand.item, Reason::ok);
  if (debited.zero()) return step.conclude(errand.item, Reason::insufficient_funds);
  if (errand.onward) return send_in(step, *errand.onward, errand.item, errand.funds, debited);
  step.funds(errand.funds.account, errand.funds.asset).free += debited;
  step.conclude(errand.item, Reason::ok);
}

// One that no account can take goes to the insurance fund, since all later ones would wait for it.
void credit(Step& step, const Deposit& deposit) {
  State& state = step.state;
  const AccountId* known = state.owners.find(deposit.owner);
  const auto account = known != nullptr ? *known : step.add_account(deposit.owner, deposit.name.view());
  state.assets[deposit.asset.value - 1U].custody += deposit.amount;
  step.funds(account.value_or(insurance_fund), deposit.asset).free += deposit.amount;
}

void credit_what_is_attested(Step& step) {
  State& state = step.state;
  while (const auto* attestors = state.attested.find(state.deposits + 1)) {
    const auto agreed = std::ranges::find_if(*attestors, [&](const Attestor& one) {
      const auto agrees = [&](const Attestor& other) { return encode(other.deposit) == encode(one.deposit); };
      return std::cmp_greater_equal(std::ranges::count_if(*attestors, agrees), attestations_needed);
    });
    if (agreed == attestors->end()) return;
    const Deposit deposit = agreed->deposit;
    state.attested.erase(++state.deposits);
    // With every asset's custody bounded, no balance can overflow.
    if (deposit.amount.value <= ~state.assets[deposit.asset.value - 1U].custody.value) credit(step, deposit);
  }
}

}  // namespace

Outcome act(Step& step, const Allocate& allocate) {
  if (const Reason reason = check_amount(step, allocate.asset, allocate.amount); reason != Reason::ok)
    return {reason};
  if (!step.has_group(allocate.group)) return {Reason::bad_value};
  if (!step.take(step.account, allocate.asset, allocate.amount)) return {Reason::insufficient_funds};
  send_in(step, allocate.group, step.item, {step.account, allocate.asset}, allocate.amount);
  return {};
}

Outcome act(Step& step, const Deallocate& deallocate) {
  return take_out(step, deallocate.group, deallocate.asset, deallocate.amount, {});
}

Outcome act(Step& step, const MoveFunds& move) {
  return take_out(step, move.from, move.asset, move.amount, move.to);
}

Outcome act(Step& step, const Withdraw& withdraw) {
  State& state = step.state;
  if (const Reason reason = check_amount(step, withdraw.asset, withdraw.amount); reason != Reason::ok)
    return {reason};
  if (withdraw.recipient == EvmAddress{}) return {Reason::bad_value};
  if (state.accounts.find(step.account)->withdrawals == most_withdrawals) return {Reason::schedule_full};
  if (!step.take(step.account, withdraw.asset, withdraw.amount)) return {Reason::insufficient_funds};
  ++state.accounts.edit(step.account).withdrawals;
  step.funds(step.account, withdraw.asset).leaving += withdraw.amount;
  state.withdrawals.edit(++state.last_withdrawal) = {.account = step.account, .terms = withdraw};
  return {.created = state.last_withdrawal};
}

Outcome act(Step& step, const CancelWithdraw& cancel) {
  const Withdrawal* withdrawal = step.state.withdrawals.find(cancel.withdrawal);
  if (withdrawal == nullptr || withdrawal->account != step.account) return {Reason::unknown_withdrawal};
  Funds& funds = step.funds(step.account, withdrawal->terms.asset);
  funds.leaving -= withdrawal->terms.amount;
  funds.free += withdrawal->terms.amount;
  step.state.withdrawals.erase(cancel.withdrawal);
  --step.state.accounts.edit(step.account).withdrawals;
  return {};
}

Outcome act(Step& step, const SetExit& exit) {
  if (exit.address == EvmAddress{}) return {Reason::bad_value};
  step.state.accounts.edit(step.account).exit = exit.address;
  return {};
}

Outcome act(Step& step, const Attest& attest) {
  State& state = step.state;
  const auto own = state.operator_of(step.account);
  if (!own || state.holder(state.operators[*own].seat, step.at.epoch) != own ||
      state.operators[*own].barred != 0)
    return {Reason::not_allowed};
  for (const Deposit& deposit : attest.deposits) {
    if (const Reason reason = check_amount(step, deposit.asset, deposit.amount); reason != Reason::ok)
      return {reason};
    if (deposit.owner == PublicKey{}) return {Reason::bad_key};
    if (deposit.nonce > state.deposits + most_deposits_ahead) return {Reason::too_soon};
  }
  const Seat seat = state.operators[*own].seat;
  for (const Deposit& deposit : attest.deposits) {
    if (deposit.nonce <= state.deposits) continue;
    std::vector<Attestor>& attestors = state.attested.edit(deposit.nonce);
    std::erase_if(attestors, [&](const Attestor& one) { return one.seat == seat; });
    attestors.push_back({.seat = seat, .deposit = deposit});
  }
  credit_what_is_attested(step);
  return {};
}

void hear_group(Step& step, GroupId group, Height obeyed, std::span<const Remittance> remittances) {
  State& state = step.state;
  std::deque<Amount> debits;
  for (const auto& [kind, session, asset, amount] : remittances) {
    if (kind == RemittanceKind::debited) {
      debits.push_back(amount);
    } else if (kind == RemittanceKind::fees) {
      step.funds(fee_pool, asset).free += amount;
    } else {
      Session& owner = state.sessions.edit({group, session});
      owner.bond = 0;
      step.funds(kind == RemittanceKind::seized ? insurance_fund : owner.account).free += amount;
      if (kind == RemittanceKind::bond) end_session(step, {group, session});
    }
  }
  for (;;) {
    const auto first = state.errands.rows().lower_bound({.group = group});
    if (first == state.errands.rows().end() || first->first.group != group || first->first.height > obeyed)
      return;
    const Errand errand = first->second;
    state.errands.erase(first->first);
    finish_errand(step, errand, errand.kind == Errand::Kind::debit ? debits.at(0) : Amount{});
    if (errand.kind == Errand::Kind::debit) debits.pop_front();
  }
}

}  // namespace sunbook::chain
