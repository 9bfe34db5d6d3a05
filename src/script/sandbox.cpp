#include "script/sandbox.hpp"

#include "engine/rows.hpp"

namespace sunbook {

Genesis Sandbox::genesis(u32 orders, u32 sessions) {
  Limits limits = highest_limits;
  limits.orders = orders;
  limits.accounts = sessions;
  limits.sessions = sessions;
  limits.assets = 2;
  limits.books = 1;
  limits.history_records = Limits{}.history_records;
  return {.limits = limits};
}

Sandbox::Sandbox(Engine& engine, BookSpec terms) : engine_(engine) {
  const auto create = [&](const Action& action) {
    const Outcome outcome = engine_.execute(next_stamp(), admin, action);
    invariant(outcome.reason == Reason::ok);
    return static_cast<u16>(outcome.created);
  };
  packets_.reserve(size_t{most_lane_packets} * engine.state().lanes.count);
  terms.base = {create(CreateAsset{*Symbol::from("BASE")})};
  terms.quote = {create(CreateAsset{*Symbol::from("QUOTE")})};
  terms.fee_account = {1};
  engine_.apply(next_stamp(), AdmitAccount{terms.fee_account});
  create(CreateBook{terms});
}

std::optional<SessionId> Sandbox::add_trader(const PublicKey& session_key, Duration message_cost) {
  EngineState& state = engine_.state();
  const AccountId account{state.account_count + 1};
  if (account.value == state.limits.sessions) return std::nullopt;
  engine_.apply(next_stamp(), AdmitAccount{account});
  for (const AssetRow& asset : state.assets) {
    engine_.execute(next_stamp(), admin,
                    Credit{.account = account, .asset = asset.id, .amount = {u128{1} << 106U}});
  }
  const SessionRow session{
      .id = {account.value}, .account = account, .cost = message_cost, .open = 1, .key = session_key};
  invariant(restore_row(state, session).has_value());
  numbers_.resize(session.id.value + 1);
  return session.id;
}

void Sandbox::send(SessionId session, std::span<const Message> messages) {
  if (packets_.size() == packets_.capacity()) {
    engine_.flush();
    packets_.clear();
  }
  u8* bytes = packets_.emplace_back().data();
  write_request(bytes, {.session = session, .number = ++numbers_[session.value]}, messages);
  engine_.apply(next_stamp(), *Request::parse({bytes, request_size(messages.size())}));
}

bool Sandbox::start_auction(Ticks reference) {
  engine_.execute(next_stamp(), admin, HaltBook{book});
  return engine_.execute(next_stamp(), admin, ResumeBook{.book = book, .reference = reference}).reason ==
         Reason::ok;
}

void Sandbox::roll_date() {
  // Every roll is from the first day to the second, so that a script may have any number of them.
  engine_.state().group.date = {};
  engine_.apply(start_of({1}), DateRoll{{1}});
}

}  // namespace sunbook
