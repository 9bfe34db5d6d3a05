#include "reference/engine.hpp"

#include "reference/actions.hpp"
#include "reference/escrow.hpp"
#include "reference/trading.hpp"

namespace sunbook::reference {
namespace {

void admit(State& state, const AdmitAccount& entry) {
  if (entry.account.value != state.accounts.size() + 1 || entry.account.value > state.limits.accounts) return;
  state.accounts[entry.account] = {.id = entry.account, .owner = entry.owner};
}

void disconnect(State& state, SessionId id) {
  const SessionRow* session = state.open_session(id);
  if (session != nullptr && session->disconnect_ms != 0) state.put_all_out(id, Cause::disconnect);
}

}  // namespace

Engine::Engine(const Venue& venue, GroupId group)
    : venue_(&venue), group_(group), state_{.limits = venue.limits()} {
  if (venue.genesis().chain) state_.escrow.emplace();
}

void Engine::restore(const Row& any) {
  std::visit(Overloaded{
                 [&](const GroupRow& row) { state_.group = row; },
                 [&](const AssetRow& row) { state_.assets[row.id] = row; },
                 [&](const BookRow& row) { state_.books[row.id] = {row}; },
                 [&](const AccountRow& row) { state_.accounts[row.id] = row; },
                 [&](const BalanceRow& row) {
                   state_.holdings[{row.account, row.asset}] = row.available + row.reserved;
                 },
                 [&](const SessionRow& row) { state_.sessions[row.id.value % state_.limits.sessions] = row; },
                 [&](const OrderRow& row) {
                   const Order order{row, state_.open_session(row.session)->account};
                   state_.books.at(row.book).queue(order.side()).push_back(order);
                 },
                 [&](const EscrowRow& row) { state_.escrow = row; },
                 [&](const PledgeRow& row) { state_.pledges[row.session] = row; },
                 [&](const DuesRow& row) { state_.dues[row.account] = row.owed; },
                 [&](const HoldRow& row) { state_.holds.push_back(row); },
                 [](const DirectoryRow&) {},
                 [](const NameRow&) {},
             },
             any);
}

Applied Engine::apply(const Entry& entry) {
  std::optional<Outcome> outcome;
  if (entry.kind == EntryKind::packet || entry.kind == EntryKind::queued || entry.kind == EntryKind::halted) {
    apply_packet(state_, entry);
  } else if (entry.kind == EntryKind::control) {
    if (const auto control = decode<Control>(entry.payload)) outcome = apply_control(entry.stamp, *control);
  } else if (entry.kind == EntryKind::directive && state_.escrow) {
    const auto directive = decode<chain::Directive>(entry.payload).value();
    if (const auto* account = std::get_if<AdmitAccount>(&directive)) admit(state_, *account);
    outcome = obey(state_, entry.stamp, directive);
    if (std::holds_alternative<chain::Release>(directive)) {
      roll_date(state_, entry.stamp, date_of(entry.stamp - chain::date_grace));
      for (const auto& [id, book] : state_.books) uncross(state_, entry.stamp, id);
    }
  }
  return {.events = std::exchange(state_.events, {}), .outcome = outcome};
}

std::optional<Outcome> Engine::apply_control(Time stamp, const Control& control) {
  std::optional<Outcome> outcome;
  std::visit(Overloaded{
                 [&](const Transaction& entry) {
                   outcome = apply_transaction(state_, *venue_, group_, stamp, entry);
                 },
                 [&](const AdmitAccount& entry) { admit(state_, entry); },
                 [&](const Disconnect& entry) { disconnect(state_, entry.session); },
                 [&](const Uncross& entry) { uncross(state_, stamp, entry.book); },
                 [&](const DateRoll& entry) { roll_date(state_, stamp, entry.date); },

                 [&](WindowStep step) {
                   if (step == WindowStep::collect) begin_window(state_);
                 },
                 [](const auto&) {},
             },
             control);
  return outcome;
}

}  // namespace sunbook::reference
