#include "engine/engine.hpp"

#include "book/auction.hpp"
#include "engine/actions.hpp"
#include "engine/lane.hpp"
#include "engine/settlement.hpp"

namespace sunbook {

std::optional<Receipt> Engine::apply(const Entry& entry) {
  if (entry.kind == EntryKind::packet) {
    if (const auto request = Request::parse(entry.payload)) apply(entry.stamp, *request);
  } else if (entry.kind == EntryKind::queued || entry.kind == EntryKind::halted) {
    if (const auto request = Request::parse(entry.payload))
      run_window_packet(state_, events_, entry, *request);
  } else if (entry.kind == EntryKind::control) {
    if (const auto control = decode<Control>(entry.payload)) return apply(entry.stamp, *control);
  }
  return std::nullopt;
}

void Engine::apply(Time stamp, const Request& request) { run_packet(state_, events_, stamp, request); }

std::optional<Receipt> Engine::apply(Time stamp, const Control& control) {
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
                 [](const Gate&) {},
                 [&](WindowStep step) {
                   if (step == WindowStep::collect) begin_auctions();
                 },
             },
             control);
  return receipt;
}

Reason Engine::authorize(const Transaction& transaction) const {
  const AccountId signer = transaction.body.signer;
  if (signer == admin) {
    return check_envelope(venue_, transaction, first_group, venue_.genesis().admin_key,
                          state_.group.admin_nonce);
  }
  if (!state_.has_account(signer)) return Reason::unknown_account;
  const AccountRow& account = state_.account(signer).row;
  return check_envelope(venue_, transaction, first_group, account.owner, account.nonce);
}

Outcome Engine::execute(Time stamp, AccountId signer, const Action& action) {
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

// A book with nothing to go by begins its auction with its first order.
void Engine::begin_auctions() {
  for (u16 id = 1; state_.market.has_book({id}); ++id) begin_window_auction(state_, {id}, {});
}

void Engine::uncross(Time stamp, BookId id) {
  if (!state_.market.has_book(id)) return;
  Book& book = state_.market.book(id);
  Listing& listing = state_.listing(id);
  if (!book.collecting() || listing.halted || stamp < listing.uncross_at) return;
  Settlement settlement(state_, events_);
  sunbook::uncross(state_.market, book, settlement);
  listing.uncross_at = {};
}

void Engine::roll(Date date) {
  if (date <= state_.group.date) return;
  state_.group.date = date;
  Settlement settlement(state_, events_);
  for (u16 id = 1; state_.market.has_book({id}); ++id) {
    expire_day_orders(state_.market, state_.market.book({id}), settlement);
  }
}

}  // namespace sunbook
