#include "reference/escrow.hpp"

#include <set>
#include "core/ratio.hpp"
#include "reference/actions.hpp"

namespace sunbook::reference {

namespace {

using chain::bond_asset;
using chain::RemittanceKind;

void pay_dues(State& state, AccountId account) {
  const Amount whole_units{state.dues[account].value / million};
  const Amount paid = std::min(whole_units, state.available(account, bond_asset));
  state.dues[account] -= Amount{paid.value * million};
  state.holdings[{account, bond_asset}] -= paid;
  state.holdings[{chain::fee_pool, bond_asset}] += paid;
}

void bill(State& state, PledgeRow& pledge, Amount fees) {
  const AccountId account = state.sessions.at(pledge.session.value % state.limits.sessions).account;
  state.dues[account] += fees;
  pledge.fees -= fees;
  pay_dues(state, account);
}

void close(State& state, Time stamp, SessionId id, Cause cause) {
  if (state.open_session(id) == nullptr) return;
  state.put_all_out(id, cause);
  state.send(id, {.kind = RecordKind::closed,
                  .detail = static_cast<u8>(cause == Cause::busted ? Cause::busted : Cause::none)});
  state.open_session(id)->open = 0;
  state.pledges.at(id).closed = stamp;
}

void install(State& state, const chain::Install& order) {
  const u32 rate = order.terms.messages_per_second != 0 ? order.terms.messages_per_second
                                                        : state.limits.messages_per_second;
  state.group.last_session_slot = order.session.value % state.limits.sessions;
  state.sessions[state.group.last_session_slot] = {.id = order.session,
                                                   .account = order.account,
                                                   .cost = {seconds(1).value / rate},
                                                   .disconnect_ms = order.terms.disconnect_ms,
                                                   .open = 1,
                                                   .key = order.terms.key};
  state.pledges[order.session] = {
      .session = order.session, .signing_key = order.signing_key, .bound = order.bound, .bond = order.bond};
  state.send(order.session, {.kind = RecordKind::opened});
}

void bust(State& state, Time stamp, const chain::Bust& order) {
  if (!state.pledges.contains(order.session)) return;
  PledgeRow& pledge = state.pledges.at(order.session);
  std::vector<std::pair<AccountId, Amount>> owed;
  Amount total;
  for (const HoldRow& hold : std::exchange(state.holds, {})) {
    const bool buyer_is_bad = hold.buyer.session == order.session && hold.buyer.stamp >= order.from;
    const bool seller_is_bad = hold.seller.session == order.session && hold.seller.stamp >= order.from;
    if (!buyer_is_bad && !seller_is_bad) {
      state.holds.push_back(hold);
      continue;
    }
    const BookSpec& spec = state.books.at(hold.book).spec;
    state.holdings[{hold.buyer.account, spec.quote}] += hold.value + hold.buyer.fee;
    state.holdings[{hold.seller.account, spec.base}] += hold.goods;
    for (const HoldRow::Party* party : {&hold.buyer, &hold.seller})
      state.send(party->session, {.kind = RecordKind::bust,
                                  .detail = static_cast<u8>(party->part),
                                  .book = hold.book,
                                  .id = party->order,
                                  .price = hold.price,
                                  .qty = hold.qty});
    if (hold.buyer.account == hold.seller.account) continue;
    const auto [units, bond_units] = order.worths.at(spec.quote.value - 1U);
    const u128 notional = scale(hold.value.value, bond_units, units.value);
    const Amount claim =
        std::min(Amount{scale(notional, order.compensation_ppm, million)}, Amount{pledge.bond});
    owed.emplace_back(buyer_is_bad ? hold.seller.account : hold.buyer.account, claim);
    total += claim;
  }
  close(state, stamp, order.session, Cause::busted);

  Amount rest{pledge.bond};
  for (auto [account, claim] : owed) {
    if (total > Amount{pledge.bond}) claim = {scale(claim.value, pledge.bond, total.value)};
    state.holdings[{account, bond_asset}] += claim;
    state.assets.at(bond_asset).supply += claim;
    rest -= claim;
  }
  state.output.remittances.push_back(
      {.kind = RemittanceKind::seized, .session = order.session, .asset = bond_asset, .amount = rest});
  pledge.bond = 0;
  pledge.fees = {};
  pledge.marked = {};
}

void collect(State& state, Time stamp, const chain::Collect& order) {
  EscrowRow& escrow = *state.escrow;
  escrow.message_fee = order.message_fee;
  escrow.improve_fee = order.improve_fee;
  if (escrow.verified >= escrow.collected) {
    escrow.collected = stamp;
    for (auto& [id, pledge] : state.pledges) {
      if (!pledge.fees.zero()) bill(state, pledge, pledge.marked);
      pledge.marked = pledge.fees;
    }
  }
  for (auto& [id, asset] : state.assets) {
    const Amount fees = state.available(chain::fee_pool, id);
    if (fees.zero()) continue;
    state.holdings[{chain::fee_pool, id}] -= fees;
    asset.supply -= fees;
    state.output.remittances.push_back({.kind = RemittanceKind::fees, .asset = id, .amount = fees});
  }
}

void release(State& state, Time through) {
  EscrowRow& escrow = *state.escrow;
  escrow.verified = std::max(escrow.verified, through);
  for (const HoldRow& hold : std::exchange(state.holds, {})) {
    if (std::max(hold.buyer.stamp, hold.seller.stamp) > escrow.verified) {
      state.holds.push_back(hold);
      continue;
    }
    const BookSpec& spec = state.books.at(hold.book).spec;
    state.holdings[{hold.buyer.account, spec.base}] += hold.goods;
    state.holdings[{hold.seller.account, spec.quote}] += hold.value - hold.seller.fee;
    state.holdings[{spec.fee_account, spec.quote}] += hold.buyer.fee + hold.seller.fee;
  }
  std::set<std::pair<Time, SessionId>> ended;
  for (const auto& [id, pledge] : state.pledges) {
    if (pledge.closed != never && pledge.closed <= escrow.verified) ended.emplace(pledge.closed, id);
  }
  for (const auto& [closed, id] : ended) {
    PledgeRow& pledge = state.pledges.at(id);
    bill(state, pledge, pledge.fees);
    state.output.remittances.push_back(
        {.kind = RemittanceKind::bond, .session = id, .asset = bond_asset, .amount = {pledge.bond}});
    state.pledges.erase(id);
  }
}

Outcome act(State& state, Time stamp, const Action& action) {
  const Outcome outcome = act_as_admin(state, stamp, action);
  const bool done = outcome.reason == Reason::ok;
  if (done && std::holds_alternative<Credit>(action)) pay_dues(state, std::get<Credit>(action).account);
  if (const auto* debit = std::get_if<Debit>(&action))
    state.output.remittances.push_back(
        {.kind = RemittanceKind::debited, .asset = debit->asset, .amount = done ? debit->amount : Amount{}});
  return outcome;
}

}  // namespace

std::optional<Outcome> obey(State& state, Time stamp, const chain::Directive& directive) {
  std::optional<Outcome> outcome;
  std::visit(Overloaded{
                 [&](const Action& action) { outcome = act(state, stamp, action); },
                 [&](const chain::Install& order) { install(state, order); },
                 [&](const chain::Finish& order) { close(state, stamp, order.session, Cause::closed); },
                 [&](const chain::Bind& order) {
                   if (state.pledges.contains(order.session))
                     state.pledges.at(order.session).bound = order.bound;
                 },
                 [&](const chain::Bust& order) { bust(state, stamp, order); },
                 [&](const chain::Collect& order) { collect(state, stamp, order); },
                 [&](const chain::Release& order) { release(state, order.through); },
                 [](const auto&) {},
             },
             directive);
  return outcome;
}

}  // namespace sunbook::reference
