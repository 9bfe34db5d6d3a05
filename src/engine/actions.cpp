#include "engine/actions.hpp"

#include "book/auction.hpp"
#include "engine/packets.hpp"
#include "engine/settlement.hpp"

namespace sunbook {
namespace {

constexpr u32 longest_auction_ms = 86'400'000;

bool valid(const BookLimits& limits) { return !limits.max_qty.zero(); }

class Actions {
 public:
  Actions(EngineState& state, EventBuffer& events, Time stamp, AccountId signer)
      : state_(state), events_(events), stamp_(stamp), signer_(signer) {}

  Outcome operator()(const OpenSession& open) {
    const Limits& limits = state_.limits;
    const Account& account = state_.account(signer_);
    if (open.messages_per_second > limits.messages_per_second) return {Reason::bad_value};
    if (!shared_secret(Secret{}, open.key)) return {Reason::bad_key};
    if (account.sessions >= limits.sessions_per_account) return {Reason::too_many_sessions};
    const SessionId id = next_session_id();
    if (id == SessionId{}) return {Reason::sessions_full};

    open_session(state_, events_, id, signer_, open);
    return {.created = id.value};
  }

  Outcome operator()(const CloseSession& close) {
    if (close.session == SessionId{}) {
      for_each_session(signer_, [&](SessionId id) { close_session(state_, events_, id, Cause::closed); });
    } else if (state_.is_open(close.session) && state_.session(close.session).account == signer_) {
      close_session(state_, events_, close.session, Cause::closed);
    } else {
      return {Reason::unknown_session};
    }
    return {};
  }

  Outcome operator()(const CreateAccount& /*venue_wide*/) { return {Reason::not_allowed}; }
  Outcome operator()(const ConfigureEpoch& /*venue_wide*/) { return {Reason::not_allowed}; }
  Outcome operator()(const EnrolNode& /*venue_wide*/) { return {Reason::not_allowed}; }
  Outcome operator()(const Decree& /*venue_wide*/) { return {Reason::not_allowed}; }

  Outcome operator()(const CreateAsset& create) {
    if (!is_in_bounds(create)) return {Reason::bad_value};
    if (std::ranges::contains(state_.assets, create.symbol, &AssetRow::symbol)) return {Reason::name_taken};
    if (state_.assets.size() == state_.limits.assets) return {Reason::assets_full};
    const AssetId id{static_cast<u16>(state_.assets.size() + 1)};
    state_.assets.push_back({.id = id, .symbol = create.symbol, .decimals = create.decimals});
    return {.created = id.value};
  }

  Outcome operator()(const CreateBook& create) {
    const BookSpec& spec = create.spec;
    if (const Reason reason = check_spec(state_, spec); reason != Reason::ok) return {reason};
    const auto same_pair = [&](const Listing& other) {
      return other.spec.base == spec.base && other.spec.quote == spec.quote;
    };
    if (std::ranges::any_of(state_.listings, same_pair)) return {Reason::name_taken};
    if (state_.listings.size() == state_.limits.books) return {Reason::books_full};
    return {.created = state_.add_book(spec).value};
  }

  Outcome operator()(const Credit& credit) {
    if (const Reason reason = check_transfer(credit); reason != Reason::ok) return {reason};
    // With every supply bounded, no balance can overflow.
    if (credit.amount.value > ~state_.asset(credit.asset).supply.value) return {Reason::supply_overflow};
    return add(credit.account, credit.asset, credit.amount);
  }

  Outcome operator()(const Debit& debit) {
    if (const Reason reason = check_transfer(debit); reason != Reason::ok) return {reason};
    if (debit.amount > state_.balance(debit.account, debit.asset).available)
      return {Reason::insufficient_funds};
    return add(debit.account, debit.asset, Amount{} - debit.amount);
  }

  Outcome operator()(const Freeze& freeze) {
    const Outcome outcome = set_frozen(freeze.account, 1);
    for_each_session(freeze.account,
                     [&](SessionId id) { cancel_orders(state_, events_, id, Cause::frozen); });
    return outcome;
  }

  Outcome operator()(const Unfreeze& unfreeze) { return set_frozen(unfreeze.account, 0); }

  Outcome operator()(const HaltBook& halt) {
    if (!state_.has_book(halt.book)) return {Reason::unknown_book};
    state_.listing(halt.book).halted = true;
    return {};
  }

  Outcome operator()(const ResumeBook& resume) {
    if (!state_.has_book(resume.book)) return {Reason::unknown_book};
    Listing& listing = state_.listing(resume.book);

    if (resume.collect_ms > longest_auction_ms) return {Reason::bad_value};
    if (!listing.halted) return {Reason::not_halted};
    // A book that was halted while it collected goes on with the same auction.
    if (!state_.book(resume.book).collecting()) {
      const Ticks reference = reference_price(state_.markets, resume.book, resume.reference);
      if (reference.zero()) return {Reason::no_reference};
      set_auction(state_.markets, resume.book, auction_around(reference, listing.spec.band));
    }
    listing.halted = false;
    listing.uncross_at = stamp_ + millis(resume.collect_ms);
    return {};
  }

  Outcome operator()(const LimitBook& limit) {
    if (!state_.has_book(limit.book)) return {Reason::unknown_book};
    if (!valid(limit.limits)) return {Reason::bad_value};
    state_.listing(limit.book).spec.limits = limit.limits;
    return {};
  }

 private:
  // Slots are taken in turn, so a closed session's last records stay to be read for as long as can be.
  // An id is never used twice, or an old session's packets could be replayed in a new one.
  [[nodiscard]] SessionId next_session_id() const {
    const u32 slots = state_.limits.sessions;
    for (u32 step = 1; step <= slots; ++step) {
      const u32 slot = (state_.group.last_session_slot + step) & (slots - 1);
      const SessionRow& last = state_.sessions[slot];
      const u64 id = last.id == SessionId{} && slot != 0 ? slot : u64{last.id.value} + slots;
      if (last.open == 0 && id <= ~u32{0}) return {static_cast<u32>(id)};
    }
    return {};
  }

  void for_each_session(AccountId account, auto visit) {
    for (u32 slot = 0; slot < state_.session_slots_used; ++slot) {
      const SessionRow& session = state_.sessions[slot];
      if (session.open != 0 && session.account == account) visit(session.id);
    }
  }

  [[nodiscard]] Reason check_transfer(const auto& transfer) const {
    if (!state_.has_account(transfer.account)) return Reason::unknown_account;
    if (!state_.has_asset(transfer.asset)) return Reason::unknown_asset;
    return transfer.amount.zero() ? Reason::bad_value : Reason::ok;
  }

  Outcome add(AccountId account, AssetId asset, Amount amount) {
    state_.asset(asset).supply += amount;
    state_.balance(account, asset).available += amount;
    state_.touched_accounts.mark(account.value);
    return {};
  }

  Outcome set_frozen(AccountId account, u8 frozen) {
    if (!state_.has_account(account)) return {Reason::unknown_account};
    state_.account(account).row.frozen = frozen;
    state_.touched_accounts.mark(account.value);
    return {};
  }

  EngineState& state_;
  EventBuffer& events_;
  Time stamp_;
  AccountId signer_;
};

}  // namespace

void open_session(EngineState& state, EventBuffer& events, SessionId id, AccountId account,
                  const OpenSession& terms) {
  const u32 rate =
      terms.messages_per_second == 0 ? state.limits.messages_per_second : terms.messages_per_second;
  state.session(id) = SessionRow{.id = id,
                                 .account = account,
                                 .cost = {seconds(1).value / rate},
                                 .disconnect_ms = terms.disconnect_ms,
                                 .open = 1,
                                 .key = terms.key};
  state.group.last_session_slot = state.slot_of(id);
  state.session_slots_used = std::max(state.session_slots_used, state.slot_of(id) + 1);
  ++state.account(account).sessions;
  Settlement(state, events).report({.session = id, .record = {.kind = RecordKind::opened}});
}

void close_session(EngineState& state, EventBuffer& events, SessionId id, Cause cause) {
  cancel_orders(state, events, id, cause);
  state.session(id).open = 0;
  --state.account(state.session(id).account).sessions;
  const Record record{.kind = RecordKind::closed,
                      .detail = std::to_underlying(cause == Cause::busted ? cause : Cause::none)};
  Settlement(state, events).report({.session = id, .record = record});
}

bool is_in_bounds(const BookSpec& spec) {
  return spec.base != spec.quote && !spec.lot_size.zero() && spec.lot_size <= max_lot_size &&
         spec.tick_value > 0 && spec.tick_value <= max_tick_value &&
         std::max(spec.maker_fee_ppm, spec.taker_fee_ppm) <= million && spec.band > 0 &&
         spec.band <= max_band && valid(spec.limits);
}

bool is_in_bounds(const CreateAsset& asset) {
  return asset.symbol.valid() && !asset.symbol.view().contains('/') && asset.decimals <= max_decimals;
}

Reason check_spec(const EngineState& state, const BookSpec& spec) {
  if (!state.has_asset(spec.base) || !state.has_asset(spec.quote)) return Reason::unknown_asset;
  const u32 highest_fee = std::max(spec.maker_fee_ppm, spec.taker_fee_ppm);
  if (highest_fee > 0 && !state.has_account(spec.fee_account)) return Reason::unknown_account;
  return is_in_bounds(spec) ? Reason::ok : Reason::bad_value;
}

Outcome perform(EngineState& state, EventBuffer& events, Time stamp, AccountId signer, const Action& action) {
  const bool for_owners =
      std::holds_alternative<OpenSession>(action) || std::holds_alternative<CloseSession>(action);
  if (for_owners == (signer == admin)) return {Reason::not_allowed};
  return std::visit(Actions(state, events, stamp, signer), action);
}

}  // namespace sunbook
