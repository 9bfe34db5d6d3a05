#include "engine/engine.hpp"

#include "book/auction.hpp"
#include "engine/actions.hpp"
#include "engine/escrow.hpp"
#include "engine/lanes/rounds.hpp"
#include "engine/packets.hpp"
#include "engine/settlement.hpp"

namespace sunbook {

Engine::Engine(const Venue& venue, const EngineOptions& options, EventSink& sink, GroupId group)
    : venue_(venue), group_(group), state_(venue.limits(), options), events_(sink) {
  if (venue.genesis().chain) {
    invariant(options.lanes.count == 1);
    state_.escrow = std::make_unique<Escrow>(venue.limits());
  }
  if (options.lanes.count > 1) rounds_ = std::make_unique<Rounds>(state_, options, events_, sink);
}

Engine::~Engine() = default;

std::optional<Receipt> Engine::apply(const Entry& entry) {
  if (entry.kind == EntryKind::control) {
    const auto control = decode<Control>(entry.payload);
    return control ? apply(entry.stamp, *control) : std::nullopt;
  }
  if (entry.kind == EntryKind::directive && state_.escrow) {
    const auto directive = decode<chain::Directive>(entry.payload).value();
    if (const auto* account = std::get_if<AdmitAccount>(&directive)) admit(*account);
    const auto outcome = obey(state_, events_, entry.stamp, directive);
    if (std::holds_alternative<chain::Release>(directive)) do_what_is_due(entry.stamp);
    return outcome ? std::optional(Receipt{.outcome = *outcome}) : std::nullopt;
  }
  const auto request = Request::parse(entry.payload);
  if (!request || entry.kind > EntryKind::halted) return std::nullopt;
  if (rounds_) {
    rounds_->add(entry.stamp, entry.kind, *request);
  } else if (state_.escrow) {
    run_held_packet(state_, events_, entry, *request);
  } else if (entry.kind == EntryKind::packet) {
    run_packet(state_, events_, entry.stamp, *request);
  } else {
    run_window_packet(state_, events_, entry, *request);
  }
  return std::nullopt;
}

void Engine::apply(Time stamp, const Request& request) {
  if (state_.escrow) return run_held_packet(state_, events_, {.stamp = stamp}, request);
  rounds_ ? rounds_->add(stamp, EntryKind::packet, request) : run_packet(state_, events_, stamp, request);
}

void Engine::flush() {
  if (rounds_) rounds_->run();
  events_.flush();
}

LaneCounters Engine::lane_counters() const { return rounds_ ? rounds_->counters() : LaneCounters{}; }

std::optional<Receipt> Engine::apply(Time stamp, const Control& control) {
  if (rounds_) rounds_->give_way();
  std::optional<Receipt> receipt;
  std::visit(Overloaded{
                 [&](const Transaction& transaction) {
                   if (authorize(transaction) != Reason::ok) return;
                   const TransactionBody& body = transaction.body;
                   receipt = {.transaction = venue_.digest(body),
                              .turn = body.turn(),
                              .outcome = execute(stamp, body.signer, body.action)};
                 },
                 [&](const AdmitAccount& entry) { admit(entry); },
                 [&](const Disconnect& entry) {
                   if (state_.is_open(entry.session) && state_.session(entry.session).disconnect_ms != 0) {
                     cancel_orders(state_, events_, entry.session, Cause::disconnect);
                   }
                 },
                 [&](const Uncross& entry) { uncross(stamp, entry.book); },
                 [&](const DateRoll& entry) {
                   if (entry.date <= date_of(stamp)) roll(entry.date);
                 },

                 [&](WindowStep step) {
                   if (step == WindowStep::collect) begin_auctions();
                 },
                 [](const auto& /*no_work_for_an_engine*/) {},
             },
             control);
  return receipt;
}

Reason Engine::authorize(const Transaction& transaction) const {
  const AccountId signer = transaction.body.signer;
  if (signer == admin) {
    return check_envelope(venue_, transaction, group_, venue_.genesis().admin_key, state_.group.admin_nonce);
  }
  if (!state_.has_account(signer)) return Reason::unknown_account;
  const AccountRow& account = state_.account(signer).row;
  return check_envelope(venue_, transaction, group_, account.owner, account.nonce);
}

Outcome Engine::execute(Time stamp, AccountId signer, const Action& action) {
  if (rounds_) rounds_->give_way();
  ++(signer == admin ? state_.group.admin_nonce : state_.account(signer).row.nonce);
  if (signer != admin) state_.touched_accounts.mark(signer.value);
  return perform(state_, events_, stamp, signer, action);
}

void Engine::admit(const AdmitAccount& admit) {
  if (admit.account.value != state_.account_count + 1 || admit.account.value > state_.limits.accounts) return;
  ++state_.account_count;
  state_.account(admit.account).row = {.id = admit.account, .owner = admit.owner};
  state_.touched_accounts.mark(admit.account.value);
}

// A chain's sequencer must settle, so it cannot put these off by leaving their entries out.
void Engine::do_what_is_due(Time stamp) {
  roll(date_of(stamp - chain::date_grace));
  for (u16 id = 1; state_.has_book({id}); ++id) uncross(stamp, {id});
}

void Engine::begin_auctions() {
  for (u16 id = 1; state_.has_book({id}); ++id) begin_window_auction(state_, {id}, {});
}

void Engine::uncross(Time stamp, BookId id) {
  if (!state_.has_book(id)) return;

  Listing& listing = state_.listing(id);
  if (!state_.book(id).collecting() || listing.halted || stamp < listing.uncross_at) return;
  if (!is_verified(state_, id)) {
    if (listing.uncross_at == Time{}) listing.uncross_at = stamp;  // it takes no more orders
    return;
  }
  Settlement settlement(state_, events_);
  sunbook::uncross(state_.markets, id, settlement);
  listing.uncross_at = {};
}

void Engine::roll(Date date) {
  if (date <= state_.group.date) return;
  state_.group.date = date;
  Settlement settlement(state_, events_);
  for (u16 id = 1; state_.has_book({id}); ++id) {
    expire_day_orders(state_.markets, {id}, settlement);
  }
}

}  // namespace sunbook
