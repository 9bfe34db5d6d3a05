#include "reference/actions.hpp"

#include <limits>

namespace sunbook::reference {
namespace {

// Carries out the action of a signer who is allowed to.
struct Actor {
  State& state;
  AccountId signer;
  Time stamp;

  Outcome operator()(const OpenSession& action) const {
    const Limits& limits = state.limits;
    if (action.messages_per_second > limits.messages_per_second) return {Reason::bad_value};
    if (!shared_secret(Secret{}, action.key)) return {Reason::bad_key};
    if (sessions_of(signer).size() >= limits.sessions_per_account) return {Reason::too_many_sessions};
    const auto id = next_session_id();
    if (!id) return {Reason::sessions_full};

    const u32 rate =
        action.messages_per_second == 0 ? limits.messages_per_second : action.messages_per_second;
    const u32 slot = id->value % limits.sessions;
    state.group.last_session_slot = slot;
    state.sessions[slot] = {.id = *id,
                            .account = signer,
                            .cost = {seconds(1).value / rate},
                            .disconnect_ms = action.disconnect_ms,
                            .open = 1,
                            .key = action.key};
    state.send(*id, {.kind = RecordKind::opened});
    return {.created = id->value};
  }

  Outcome operator()(const CloseSession& action) const {
    std::vector<SessionId> closing = sessions_of(signer);
    if (action.session != SessionId{}) {
      if (!std::ranges::contains(closing, action.session)) return {Reason::unknown_session};
      closing = {action.session};
    }
    for (const SessionId id : closing) {
      state.put_all_out(id, Cause::closed);
      state.send(id, {.kind = RecordKind::closed});
      state.open_session(id)->open = 0;
    }
    return {};
  }

  // These belong to no group, so their envelopes never let them get this far.
  Outcome operator()(const ConfigureEpoch& /*action*/) const { return {Reason::not_allowed}; }
  Outcome operator()(const EnrolNode& /*action*/) const { return {Reason::not_allowed}; }
  Outcome operator()(const Decree& /*action*/) const { return {Reason::not_allowed}; }
  Outcome operator()(const CreateAccount& /*action*/) const { return {Reason::not_allowed}; }

  Outcome operator()(const CreateAsset& action) const {
    if (!action.symbol.valid() || action.symbol.view().contains('/') || action.decimals > max_decimals) {
      return {Reason::bad_value};
    }
    for (const auto& [id, asset] : state.assets) {
      if (asset.symbol == action.symbol) return {Reason::name_taken};
    }
    if (state.assets.size() >= state.limits.assets) return {Reason::assets_full};
    const AssetId id{static_cast<u16>(state.assets.size() + 1)};
    state.assets[id] = {.id = id, .symbol = action.symbol, .decimals = action.decimals};
    return {.created = id.value};
  }

  Outcome operator()(const CreateBook& action) const {
    const BookSpec& spec = action.spec;
    if (!state.assets.contains(spec.base) || !state.assets.contains(spec.quote)) {
      return {Reason::unknown_asset};
    }
    const u32 highest_fee = std::max(spec.maker_fee_ppm, spec.taker_fee_ppm);
    if (highest_fee > 0 && !state.accounts.contains(spec.fee_account)) return {Reason::unknown_account};
    if (spec.base == spec.quote || spec.lot_size.zero() || spec.lot_size > max_lot_size ||
        spec.tick_value == 0 || spec.tick_value > max_tick_value || spec.band == 0 || spec.band > max_band ||
        spec.limits.max_qty.zero() || highest_fee > million) {
      return {Reason::bad_value};
    }
    for (const auto& [id, book] : state.books) {
      if (book.spec.base == spec.base && book.spec.quote == spec.quote) return {Reason::name_taken};
    }
    if (state.books.size() >= state.limits.books) return {Reason::books_full};
    const BookId id{static_cast<u16>(state.books.size() + 1)};
    state.books[id] = {{.id = id, .spec = spec}};
    return {.created = id.value};
  }

  Outcome operator()(const Credit& action) const {
    if (const Reason reason = check_transfer(action); reason != Reason::ok) return {reason};
    Amount& supply = state.assets.at(action.asset).supply;
    if (action.amount > Amount{~u128{0}} - supply) return {Reason::supply_overflow};
    supply += action.amount;
    state.holdings[{action.account, action.asset}] += action.amount;
    return {};
  }

  Outcome operator()(const Debit& action) const {
    if (const Reason reason = check_transfer(action); reason != Reason::ok) return {reason};
    if (action.amount > state.available(action.account, action.asset)) return {Reason::insufficient_funds};
    state.assets.at(action.asset).supply -= action.amount;
    state.holdings[{action.account, action.asset}] -= action.amount;
    return {};
  }

  Outcome operator()(const Freeze& action) const {
    if (!state.accounts.contains(action.account)) return {Reason::unknown_account};
    state.accounts.at(action.account).frozen = 1;
    for (const SessionId id : sessions_of(action.account)) state.put_all_out(id, Cause::frozen);
    return {};
  }

  Outcome operator()(const Unfreeze& action) const {
    if (!state.accounts.contains(action.account)) return {Reason::unknown_account};
    state.accounts.at(action.account).frozen = 0;
    return {};
  }

  Outcome operator()(const HaltBook& action) const {
    if (!state.books.contains(action.book)) return {Reason::unknown_book};
    state.books.at(action.book).halted = 1;
    return {};
  }

  Outcome operator()(const ResumeBook& action) const {
    if (!state.books.contains(action.book)) return {Reason::unknown_book};
    Book& book = state.books.at(action.book);
    if (millis(action.collect_ms) > seconds(86'400)) return {Reason::bad_value};
    if (book.halted == 0) return {Reason::not_halted};
    const Ticks reference = book.collecting() ? book.reference : book.choose_reference(action.reference);
    if (reference.zero()) return {Reason::no_reference};
    book.halted = 0;
    book.reference = reference;
    book.uncross_at = stamp + millis(action.collect_ms);
    return {};
  }

  Outcome operator()(const LimitBook& action) const {
    if (!state.books.contains(action.book)) return {Reason::unknown_book};
    if (action.limits.max_qty.zero()) return {Reason::bad_value};
    state.books.at(action.book).spec.limits = action.limits;
    return {};
  }

  template <class Transfer>
  [[nodiscard]] Reason check_transfer(const Transfer& action) const {
    if (!state.accounts.contains(action.account)) return Reason::unknown_account;
    if (!state.assets.contains(action.asset)) return Reason::unknown_asset;
    return action.amount.zero() ? Reason::bad_value : Reason::ok;
  }

  // The open ones, by slot.
  [[nodiscard]] std::vector<SessionId> sessions_of(AccountId account) const {
    std::vector<SessionId> found;
    for (const auto& [slot, session] : state.sessions) {
      if (session.open != 0 && session.account == account) found.push_back(session.id);
    }
    return found;
  }

  [[nodiscard]] std::optional<SessionId> next_session_id() const {
    const u32 slots = state.limits.sessions;
    for (u32 step = 1; step <= slots; ++step) {
      const u32 slot = (state.group.last_session_slot + step) % slots;
      if (!state.sessions.contains(slot)) return SessionId{slot == 0 ? slots : slot};
      const SessionRow& previous = state.sessions.at(slot);
      if (previous.open == 0 && previous.id.value <= std::numeric_limits<u32>::max() - slots) {
        return SessionId{previous.id.value + slots};
      }
    }
    return std::nullopt;
  }
};

}  // namespace

std::optional<Outcome> apply_transaction(State& state, const Venue& venue, GroupId group, Time stamp,
                                         const Transaction& transaction) {
  const AccountId signer = transaction.body.signer;
  const bool by_admin = signer == admin;
  if (!by_admin && !state.accounts.contains(signer)) return std::nullopt;
  const PublicKey& key = by_admin ? venue.genesis().admin_key : state.accounts.at(signer).owner;
  u64& nonce = by_admin ? state.group.admin_nonce : state.accounts.at(signer).nonce;
  if (check_envelope(venue, transaction, group, key, nonce) != Reason::ok) return std::nullopt;
  ++nonce;

  const Action& action = transaction.body.action;
  const bool for_owner =
      std::holds_alternative<OpenSession>(action) || std::holds_alternative<CloseSession>(action);
  if (by_admin == for_owner) return Outcome{Reason::not_allowed};
  return std::visit(Actor{state, signer, stamp}, action);
}

Outcome act_as_admin(State& state, Time stamp, const Action& action) {
  return std::visit(Actor{state, admin, stamp}, action);
}

}  // namespace sunbook::reference
