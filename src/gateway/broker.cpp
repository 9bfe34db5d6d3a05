#include "gateway/broker.hpp"

#include "gateway/credentials.hpp"

namespace sunbook {
namespace {

// Of one key, that are not final. Cancels have room of their own.
constexpr size_t most_orders_waiting = 16'384;
constexpr size_t most_waiting = 262'144;
// With no final block for this long, an order would only wait, and then trade on a market that has moved.
constexpr u64 most_lag_us = 5'000'000;

}  // namespace

OrderPlace order_named_by(SessionId session, const Message& message) {
  const bool names_owner = message.kind == MessageKind::cancel && message.owner() != SessionId{};
  return {.session = names_owner ? message.owner() : session, .id = message.id};
}

Broker::Broker(GroupId group, const Stores& stores)
    : group_(group), mirror_(stores.mirror), history_(stores.history), desk_(stores.desk) {
  for (const DeskStore::KeyRow& row : desk_.keys()) {
    keys_[row.session] = {.row = row,
                          .name = api_key_of(group, row.session, exchange_public_key(row.secret)),
                          .secret = api_secret_of(row.secret)};
  }
  for (const auto& [number, change] : desk_.changes())
    keys_.at(change.sender)
        .inherited.push_back({.message = change.message,
                              .name = change.name,
                              .memo = change.memo,
                              .asker = &keys_.at(change.asker),
                              .stored = number,
                              .order = order_named_by(change.sender, change.message)});
}

std::vector<Errand*> Broker::inherited() {
  std::vector<Errand*> all;
  for (auto& [session, key] : keys_) {
    for (Errand& errand : key.inherited) all.push_back(&errand);
  }
  return all;
}

void Broker::connect(Connection& connection) {
  connection_ = &connection;
  for (auto& [session, key] : keys_) attach(key);
}

// The marker is a cancel of an id that nothing else has. Its answer follows all that an earlier process sent.
void Broker::attach(Key& key) {
  if (connection_ == nullptr || !key.open || key.attached) return;
  // On a chain a session lives only while a client extends it.
  if (key.row.read_only && key.row.last_id == OrderId{} && !connection_->is_on_chain()) return;
  key.attached = true;
  const SessionTicket ticket{.id = key.row.session,
                             .secret = key.row.secret,
                             .disconnect_ms = mirror_.session(key.row.session)->disconnect_ms};
  connection_->attach(ticket, deaf_, {.heartbeat = seconds(10)});
  restart(key);
}

Key& Broker::add_key(SessionId session, const Secret& secret, bool read_only) {
  const SessionRow* row = mirror_.session(session);
  if (row == nullptr || row->key != exchange_public_key(secret))
    throw ApiError(-2015, "No open session has that id and key.", 404);
  Key& key = keys_[session];
  // X25519 ignores a few bits of a secret, and the first that was given stays.
  if (key.name.empty() || exchange_public_key(key.row.secret) != row->key) {
    // Another's key had this number in a log that is lost. Its orders' ids stay used.
    fail_all(key, ApiError::unknown_key());
    for (Observer* observer : observers_) observer->on_revoked(key);
    key = {.row = {.session = session,
                   .secret = secret,
                   .last_id = key.row.last_id,
                   .last_answer = key.row.last_id},
           .name = api_key_of(group_, session, row->key),
           .secret = api_secret_of(secret),
           .account = row->account,
           .open = true};
  }
  key.row.read_only = read_only;
  unsaved_.insert(&key);
  attach(key);
  return key;
}

Key* Broker::key_of(SessionId session) {
  const auto found = keys_.find(session);
  return found == keys_.end() ? nullptr : &found->second;
}

Key& Broker::key(std::string_view name) {
  const auto session = session_of_key(name);
  Key* found = session ? key_of(session->second) : nullptr;
  if (found == nullptr || found->name != name || !found->open) throw ApiError::unknown_key();
  return *found;
}

void Broker::check_may_send(const Key& key, size_t most) const {
  if (!key.open) throw ApiError::unknown_key();
  if (key.row.read_only) throw ApiError(-2015, "This account may not place or cancel orders.", 401);
  if (!key.attached || (most == most_orders_waiting && mirror_.time_us() + most_lag_us < unix_micros()))
    throw ApiError::catching_up();
  if (key.errands.size() >= most)
    throw ApiError(-1015, "Too many of this key's requests are waiting to be final.", 429);
}

bool Broker::is_in_doubt(OrderPlace order) {
  const Key* key = key_of(order.session);
  if (key == nullptr || !key->open || order.id > key->row.last_id) return false;
  // The history may be behind what an earlier process had seen.
  return key->level ? order.id > key->row.last_answer : !history_->order(order);
}

bool Broker::is_changing(OrderPlace order) {
  const Key* key = key_of(order.session);
  const auto changes = [&](const Errand& errand) {
    return errand.message.kind == MessageKind::replace && errand.message.id == order.id;
  };
  return key != nullptr &&
         (std::ranges::any_of(key->errands, changes) || std::ranges::any_of(key->inherited, changes));
}

// It may have come and gone in a part of the log that was never seen.
bool Broker::is_lost(const NameStore::Naming& naming) {
  return naming.time_us <= history_->gap_end_us() + most_lag_us && !history_->order(naming.place);
}

// A name is free again only if its order is known never to have entered the book.
void Broker::check_unused(AccountId account, std::string_view name) {
  if (name.empty()) return;
  if (DeskStore::place_in(name))
    throw ApiError(-1100, "Client order ids of the form sb-N-N are the gateway's own.");
  const auto used = names_.find(account, name);
  if (!used) return;
  if (is_in_doubt(used->place) || is_lost(*used)) throw ApiError::outcome_unknown();
  if (history_->order(used->place)) throw ApiError::duplicate();
}

OrderId Broker::next_id(Key& key) {
  unsaved_.insert(&key);
  return {++key.row.last_id.value};
}

void Broker::queue(Key& key, Errand errand) {
  if (!errand.memo.empty() || (errand.message.kind == MessageKind::replace && !errand.name.empty())) {
    errand.stored = desk_.add_change({.sender = key.row.session,
                                      .asker = errand.asker->row.session,
                                      .message = errand.message,
                                      .name = errand.name,
                                      .memo = errand.memo});
    key.row.answered = std::max(key.row.answered, mirror_.height());
    unsaved_.insert(&key);
  }
  key.errands.push_back(std::move(errand));
  ++key.unsent;
  sending_.insert(&key);
}

// A retry must not be told of another fault, which would pass for the first try's outcome.
Errand Broker::order_of(const Key& key, const OrderTerms& terms, std::string name) {
  Errand errand{.name = std::move(name), .is_market = !terms.price};
  try {
    errand.message = message_for(terms, key.account, mirror_);
  } catch (const ApiError&) {
    check_unused(key.account, errand.name);
    throw;
  }
  return errand;
}

void Broker::place(Key& key, Errand errand) {
  // The rest are for markers.
  constexpr u32 most_ids = 4'000'000'000;
  check_unused(key.account, errand.name);
  check_may_send(key, most_orders_waiting);
  if (key.row.last_id.value >= most_ids)
    throw ApiError(-2010, "This key has placed all the orders that one can. Create another.");
  const OrderPlace place{.session = key.row.session, .id = errand.message.id = next_id(key)};
  desk_.add_order(place, {.name = errand.name, .is_market = errand.is_market}, errand.message);
  if (!errand.name.empty()) names_.add(key.account, errand.name, {.place = place, .time_us = unix_micros()});
  queue(key, std::move(errand));
}

// An order that is still on its way is cancelled by its own session, so that the cancel cannot overtake it.
void Broker::cancel(Key& key, OrderPlace order, Errand errand) {
  check_may_send(key, most_waiting);
  Key* owner = key_of(order.session);
  Key& sender = owner != nullptr && owner->account == key.account && owner->open && owner->attached &&
                        is_in_doubt(order)
                    ? *owner
                    : key;
  errand.asker = &key;
  errand.message =
      Message::cancel(order.id, order.session == sender.row.session ? SessionId{} : order.session);
  queue(sender, std::move(errand));
}

void Broker::amend(Key& key, OrderPlace order, Errand errand) {
  check_may_send(key, most_orders_waiting);
  Key* owner = key_of(order.session);
  if (owner == nullptr)
    throw ApiError(-2038, "This order did not come through this gateway, which can only cancel it.");
  if (owner->account != key.account || !owner->open || !owner->attached) throw ApiError::unknown_order();
  check_unused(key.account, errand.name);
  if (!errand.name.empty()) names_.add(key.account, errand.name, {.place = order, .time_us = unix_micros()});
  errand.asker = &key;
  errand.message.id = order.id;
  queue(*owner, std::move(errand));
}

void Broker::cancel_all(Key& key, Errand errand) {
  check_may_send(key, ~size_t{0});
  errand.asker = &key;
  errand.message = Message::cancel_all();
  queue(key, std::move(errand));
}

std::vector<OrderPlace> Broker::cancellable(const Key& key, BookId book) {
  std::vector<OrderPlace> places(
      std::from_range, history_->open_orders(key.account, book) | std::views::transform(&OrderInfo::place));
  for (const Errand& errand : key.errands) {
    if (errand.message.kind == MessageKind::new_order && errand.message.book == book)
      places.push_back({.session = key.row.session, .id = errand.message.id});
  }
  check_may_send(key, most_waiting - std::min(most_waiting / 2, places.size()));
  return places;
}

std::optional<OrderPlace> Broker::locate(AccountId account, std::string_view name) {
  const auto place = DeskStore::place_in(name);
  if (!place) {
    const auto naming = names_.find(account, name);
    if (naming && is_lost(*naming)) throw ApiError::outcome_unknown();
    const auto named = naming ? history_->order(naming->place) : std::nullopt;
    return naming && (!named || named->account == account) ? std::optional(naming->place) : std::nullopt;
  }
  const auto order = history_->order(*place);
  return order && order->account == account ? place : std::nullopt;
}

void Broker::save() {
  names_.save();
  for (const Key* key : std::exchange(unsaved_, {})) desk_.save(key->row);
}

void Broker::send() {
  std::erase_if(sending_, [&](Key* key) {
    while (key->unsent > 0 &&
           connection_->submit(key->row.session, key->errands[key->errands.size() - key->unsent].message))
      --key->unsent;
    return key->unsent == 0;
  });
}

void Broker::give_up_on_late(Time now) {
  for (auto& [session, key] : keys_) {
    // By index, since whoever is told may add to them.
    for (size_t i = 0; i < key.errands.size(); ++i) {  // NOLINT(modernize-loop-convert)
      if (Errand& errand = key.errands[i]; errand.give_up_at <= now && errand.done)
        std::exchange(errand.done, nullptr)(std::unexpected(ApiError::outcome_unknown()));
    }
  }
}

}  // namespace sunbook
