#include "engine/escrow.hpp"

#include "core/ratio.hpp"
#include "engine/actions.hpp"
#include "engine/packets.hpp"
#include "engine/settlement.hpp"

namespace sunbook {

namespace {

using chain::bond_asset;
using chain::RemittanceKind;

class Obedience {
 public:
  Obedience(EngineState& state, EventBuffer& events, Time stamp)
      : state_(state), escrow_(*state.escrow), events_(events), stamp_(stamp) {}

  Outcome act(const Action& action) {
    const Outcome outcome = perform(state_, events_, stamp_, admin, action);
    if (const auto* credit = std::get_if<Credit>(&action); credit != nullptr && outcome.reason == Reason::ok)
      pay_dues(credit->account);
    if (const auto* debit = std::get_if<Debit>(&action))
      remit({.kind = RemittanceKind::debited,
             .asset = debit->asset,
             .amount = outcome.reason == Reason::ok ? debit->amount : Amount{}});
    return outcome;
  }

  void operator()(const chain::Install& install) {
    open_session(state_, events_, install.session, install.account, install.terms);
    escrow_.pledges[state_.slot_of(install.session)] = {.session = install.session,
                                                        .signing_key = install.signing_key,
                                                        .bound = install.bound,
                                                        .bond = install.bond};
  }

  void operator()(const chain::Finish& finish) { close(finish.session, Cause::closed); }

  void operator()(const chain::Bind& bind) {
    if (PledgeRow* pledge = pledge_of(bind.session)) pledge->bound = bind.bound;
  }

  void operator()(const chain::Bust& bust) {
    PledgeRow* pledge = pledge_of(bust.session);
    if (pledge == nullptr) return;
    const auto is_excluded = [&](const HoldRow::Party& party) {
      return party.session == bust.session && party.stamp >= bust.from;
    };
    std::vector<std::pair<AccountId, u128>> claims;
    u128 claimed = 0;
    const auto busted = std::ranges::stable_partition(escrow_.holds, [&](const HoldRow& hold) {
      return !is_excluded(hold.buyer) && !is_excluded(hold.seller);
    });
    for (const HoldRow& hold : busted) {
      reverse(hold);
      if (hold.buyer.account == hold.seller.account) continue;
      const chain::Worth& worth = bust.worths.at(state_.listing(hold.book).spec.quote.value - 1U);
      const u128 due =
          scale(scale(hold.value.value, worth.bond_units, worth.units.value), bust.compensation_ppm, million);
      claims.emplace_back((is_excluded(hold.buyer) ? hold.seller : hold.buyer).account,
                          std::min<u128>(due, pledge->bond));
      claimed += claims.back().second;
    }
    escrow_.holds.erase(busted.begin(), busted.end());
    close(bust.session, Cause::busted);

    const u64 bond = std::exchange(pledge->bond, 0);
    Amount left{bond};
    for (const auto& [account, due] : claims) {
      const Amount paid{claimed > bond ? due * bond / claimed : due};
      state_.asset(bond_asset).supply += paid;
      give(account, bond_asset, paid);
      left -= paid;
    }
    remit({.kind = RemittanceKind::seized, .session = bust.session, .asset = bond_asset, .amount = left});
    pledge->fees = pledge->marked = {};
  }

  // Only what an earlier collection has marked is debited, so a busted packet never pays.
  void operator()(const chain::Collect& collect) {
    escrow_.row.message_fee = collect.message_fee;
    escrow_.row.improve_fee = collect.improve_fee;
    if (escrow_.row.collected <= escrow_.row.verified) {
      escrow_.row.collected = stamp_;
      for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
        PledgeRow& pledge = escrow_.pledges[slot];
        if (pledge.fees.zero()) continue;
        charge(pledge, pledge.marked);
        pledge.marked = pledge.fees;
      }
    }
    for (AssetRow& asset : state_.assets) {
      const Amount fees = std::exchange(state_.balance(chain::fee_pool, asset.id).available, {});
      if (fees.zero()) continue;
      asset.supply -= fees;
      state_.touched_accounts.mark(chain::fee_pool.value);
      remit({.kind = RemittanceKind::fees, .asset = asset.id, .amount = fees});
    }
  }

  void operator()(const chain::Release& release) {
    const Time verified = escrow_.row.verified = std::max(escrow_.row.verified, release.through);
    for (auto& holds = escrow_.holds; !holds.empty() && holds.front().taker().stamp <= verified;
         holds.pop_front()) {
      const HoldRow& hold = holds.front();
      const BookSpec& spec = state_.listing(hold.book).spec;
      give(hold.buyer.account, spec.base, hold.goods);
      give(hold.seller.account, spec.quote, hold.value - hold.seller.fee);
      Settlement(state_, events_).pay_fee(spec, hold.buyer.fee + hold.seller.fee);
    }
    for (auto& closing = escrow_.closing; !closing.empty() && pledge_of(closing.front())->closed <= verified;
         closing.pop_front()) {
      PledgeRow& pledge = *pledge_of(closing.front());
      charge(pledge, pledge.fees);
      remit({.kind = RemittanceKind::bond,
             .session = pledge.session,
             .asset = bond_asset,
             .amount = {pledge.bond}});
      pledge = {};
    }
  }

  void operator()(const auto& /*not_for_the_escrow*/) {}

 private:
  // The caller may change it.
  PledgeRow* pledge_of(SessionId session) {
    PledgeRow& pledge = escrow_.pledges[state_.slot_of(session)];
    if (pledge.session != session || session == SessionId{}) return nullptr;
    state_.touched_sessions.mark(state_.slot_of(session));
    return &pledge;
  }

  void close(SessionId session, Cause cause) {
    if (!state_.is_open(session)) return;
    close_session(state_, events_, session, cause);
    pledge_of(session)->closed = stamp_;
    note_closing(state_, session);
  }

  void reverse(const HoldRow& hold) {
    const BookSpec& spec = state_.listing(hold.book).spec;
    give(hold.buyer.account, spec.quote, hold.value + hold.buyer.fee);
    give(hold.seller.account, spec.base, hold.goods);
    for (const HoldRow::Party& party : {hold.buyer, hold.seller}) {
      const Record record{.kind = RecordKind::bust,
                          .detail = std::to_underlying(party.part),
                          .book = hold.book,
                          .id = party.order,
                          .price = hold.price,
                          .qty = hold.qty};
      Settlement(state_, events_).report({.session = party.session, .record = record});
    }
  }

  void charge(PledgeRow& pledge, Amount fees) {
    const AccountId account = state_.session(pledge.session).account;
    pledge.fees -= fees;
    escrow_.dues[account.value] += fees;
    state_.touched_sessions.mark(state_.slot_of(pledge.session));
    pay_dues(account);
  }

  // Whole units only; the fraction is carried.
  void pay_dues(AccountId account) {
    Amount& dues = escrow_.dues[account.value];
    Amount& available = state_.balance(account, bond_asset).available;
    const Amount paid = std::min(dues / million, available);
    dues -= paid * million;
    available -= paid;
    state_.touched_accounts.mark(account.value);
    if (!paid.zero()) give(chain::fee_pool, bond_asset, paid);
  }

  void give(AccountId account, AssetId asset, Amount amount) {
    state_.balance(account, asset).available += amount;
    state_.touched_accounts.mark(account.value);
  }

  void remit(const chain::Remittance& remittance) { escrow_.output.remittances.push_back(remittance); }

  EngineState& state_;
  Escrow& escrow_;
  EventBuffer& events_;
  Time stamp_;
};

}  // namespace

void note_closing(EngineState& state, SessionId session) {
  Escrow& escrow = *state.escrow;
  const auto place_of = [&](SessionId id) { return std::pair(escrow.pledges[state.slot_of(id)].closed, id); };
  escrow.closing.insert(std::ranges::upper_bound(escrow.closing, place_of(session), {}, place_of), session);
}

std::optional<Outcome> obey(EngineState& state, EventBuffer& events, Time stamp,
                            const chain::Directive& directive) {
  Obedience obedience(state, events, stamp);
  if (const auto* action = std::get_if<Action>(&directive)) return obedience.act(*action);
  std::visit(obedience, directive);
  return std::nullopt;
}

}  // namespace sunbook
