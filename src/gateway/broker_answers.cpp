// What the broker makes of the final log.
#include "gateway/broker.hpp"

namespace sunbook {
namespace {

bool is_about(const Answer& answer, const OrderPlace& order) {
  return answer.message.kind == MessageKind::cancel_all ||
         order == order_named_by(answer.session, answer.message);
}

}  // namespace

void Broker::finish(Errand& errand, const Handled& handled) {
  if (errand.stored != 0) desk_.remove_change(errand.stored);
  // A replace that was refused gives its name back.
  if (errand.message.kind == MessageKind::replace && !errand.name.empty() && !handled &&
      handled.error().code != ApiError::outcome_unknown_code)
    names_.add(errand.asker->account, errand.name, {.time_us = unix_micros()});
  if (errand.done) errand.done(handled);
}

void Broker::fail_all(Key& key, const ApiError& why) {
  key.unsent = 0;
  for (auto* errands : {&key.inherited, &key.errands}) {
    for (Errand& errand : std::exchange(*errands, {})) finish(errand, std::unexpected(why));
  }
}

void Broker::add(const Chronicle& chronicle) {
  if (chronicle.is_start) {
    for (auto& [session, key] : keys_) {
      // What was sent may lie in the gap.
      if (key.attached) fail_all(key, ApiError::outcome_unknown());
      if (key.attached) restart(key);
      follow_session(key);
    }
    for (Observer* observer : observers_) {
      if (chronicle.follows_gap) observer->on_gap();
    }
    return;
  }
  for (const SessionRow& session : chronicle.sessions) {
    if (Key* key = key_of(session.id); key != nullptr && session.open != 0) follow_session(*key);
  }
  size_t next = 0;
  for (const Answer& answer : chronicle.answers) {
    for (; next < answer.first; ++next) announce(chronicle.executions[next], next);
    take_answer(chronicle, answer);
    next = answer.end;
  }
  for (; next < chronicle.executions.size(); ++next) announce(chronicle.executions[next], next);
  for (const Reversal& bust : chronicle.busts) {
    const std::vector<Execution> parts = history_->undoing(bust);
    for (const Execution& part : parts) announce(part, next++);
  }
  for (const SessionRow& session : chronicle.sessions) {
    if (Key* key = key_of(session.id)) follow_session(*key);
  }
  for (Key* key : std::exchange(answered_, {})) {
    key->row.answered = chronicle.height;
    unsaved_.insert(key);
  }
}

void Broker::follow_session(Key& key) {
  const SessionRow* session = mirror_.session(key.row.session);
  // A log that is restored from a backup gives the numbers of the sessions that it lost to others.
  const bool was_open =
      std::exchange(key.open, session != nullptr && session->key == exchange_public_key(key.row.secret));
  if (key.open) {
    key.account = session->account;
    for (Observer* observer : observers_) observer->on_opened(key);
    return attach(key);
  }
  if (!was_open) return;
  fail_all(key, ApiError::unknown_key());
  if (std::exchange(key.attached, false)) connection_->detach(key.row.session);
  for (Observer* observer : observers_) observer->on_revoked(key);
}

void Broker::restart(Key& key) {
  key.level = false;
  key.marker = next_id(key);
  queue(key, {.message = Message::cancel(key.marker)});
}

// Each message of a session is applied once and in order, so an answer is always to the oldest errand.
std::optional<Errand> Broker::take_errand(Key& key, const Answer& answer) {
  if (!key.level && key.attached && answer.message == Message::cancel(key.marker)) {
    key.level = true;
    report_lost(key);
  }
  std::deque<Errand>& waiting = key.level ? key.errands : key.inherited;
  // Several earlier processes may each have left some unsent.
  const auto end = key.level ? waiting.begin() + (waiting.size() > key.unsent ? 1 : 0) : waiting.end();
  const auto found = std::ranges::find(waiting.begin(), end, answer.message, &Errand::message);
  if (found == end || (!key.level && mirror_.height() <= key.row.answered)) return std::nullopt;
  Errand errand = std::move(*found);
  waiting.erase(found);
  if (errand.stored != 0) answered_.insert(&key);
  return errand;
}

// The last process died with these on its disk, before the venue had them.
void Broker::report_lost(Key& key) {
  const ApiError why =
      history_->gap_end_us() != 0
          ? ApiError::outcome_unknown()
          : ApiError(-1001, "The gateway restarted before it had sent this, which had no effect.");
  for (Errand& errand : std::exchange(key.inherited, {})) finish(errand, std::unexpected(why));
  for (OrderId& id = key.row.last_answer; id < key.marker;) {
    const OrderPlace place{.session = key.row.session, .id = {++id.value}};
    const auto order = desk_.message_of(place);
    for (Observer* observer : observers_) {
      if (order && !history_->order(place)) observer->on_failed(key, *order, desk_.label_of(place), why);
    }
  }
  unsaved_.insert(&key);
}

void Broker::take_answer(const Chronicle& chronicle, const Answer& answer) {
  const Message& message = answer.message;
  Key* key = key_of(answer.session);
  std::optional<Errand> errand = key != nullptr ? take_errand(*key, answer) : std::nullopt;
  const OrderPlace place{.session = answer.session, .id = message.id};
  if (key != nullptr && message.kind == MessageKind::new_order && message.id > key->row.last_answer &&
      message.id <= key->row.last_id) {
    key->row.last_answer = message.id;
    unsaved_.insert(key);
    for (Observer* observer : observers_) {
      if (!errand && answer.reason != Reason::ok)
        observer->on_failed(*key, message, desk_.label_of(place), ApiError::of(answer.reason, message.kind));
    }
  }

  std::string old_name;
  if (errand && answer.reason == Reason::ok && message.kind == MessageKind::replace &&
      !errand->name.empty()) {
    old_name = desk_.label_of(place).name;
    desk_.rename(place, errand->name);
  }
  std::vector<Execution> own;
  for (size_t i = answer.first; i < answer.end; ++i) {
    const Execution& execution = chronicle.executions[i];
    const bool asked = errand && is_about(answer, execution.order.place);
    announce(execution, i, asked ? &*errand : nullptr, asked && own.empty() ? old_name : std::string_view());
    if (asked) own.push_back(execution);
  }
  if (!errand) return;
  const Handled handled = answer.reason == Reason::ok
                              ? Handled(std::move(own))
                              : std::unexpected(ApiError::of(answer.reason, message.kind));
  finish(*errand, handled);
}

void Broker::announce(const Execution& execution, size_t index, const Errand* errand,
                      std::string_view old_name) {
  std::optional<Label> label;
  for (Observer* observer : observers_) {
    if (!observer->watches(execution.order.account)) continue;
    if (!label) {
      const bool is_new =
          errand != nullptr && errand->message.kind == MessageKind::new_order && !errand->name.empty();
      label = is_new ? Label{.name = errand->name, .is_market = errand->is_market}
                     : desk_.label_of(execution.order.place);
    }
    observer->on_execution(execution, index, *label, errand, old_name);
  }
}

}  // namespace sunbook
