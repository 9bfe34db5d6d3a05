// How funds pass between the chain and its groups.
#include "chain/rules.hpp"

#include <deque>

namespace sunbook::chain {

namespace {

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

}  // namespace

Reason check_amount(const Step& step, AssetId asset, Amount amount) {
  if (!step.state.has_asset(asset)) return Reason::unknown_asset;
  return amount.zero() ? Reason::bad_value : Reason::ok;
}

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
      step.release_bond(owner);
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
