#include "reference/trading.hpp"

#include "protocol/packet.hpp"
#include "reference/money.hpp"

namespace sunbook::reference {
namespace {

// Where a message came from.
struct Origin {
  SessionRow& session;
  Time stamp;
  u8 index;
};

// The entry checks. `old` is the order that a replace would take the place of.
Reason check_entry(const State& state, const Order& order, const Order* old) {
  const Book& book = state.books.at(order.book);
  if (book.collecting() && (order.price < book.band().low || order.price > book.band().high)) {
    return Reason::bad_tick;
  }
  if (state.escrow) {
    if (state.dues.contains(order.account) && state.dues.at(order.account).value >= million)
      return Reason::fees_owed;
    if (book.uncross_at != Time{} && order.stamp >= book.uncross_at) return Reason::book_halted;
    if (!book.collecting() && book.crosses(order) && state.holds.size() >= state.limits.orders)
      return Reason::orders_full;
  }
  if (state.accounts.at(order.account).frozen != 0) return Reason::account_frozen;
  if (book.halted != 0) return Reason::book_halted;
  if (order.open + order.filled > book.spec.limits.max_qty) return Reason::order_too_large;
  if (old == nullptr) {
    const size_t own = state.count_orders([&](const Order& other) { return other.account == order.account; });
    if (own >= state.limits.orders_per_account) return Reason::too_many_orders;
    if (state.count_orders([](const Order&) { return true; }) >= state.limits.orders) {
      return Reason::orders_full;
    }
  }
  if (!book.within_collar(order.price)) return Reason::price_collar;

  Amount funds = state.available(order.account, asset_spent(book.spec, order.side()));
  if (old != nullptr) funds += reserve_of(book.spec, *old);
  if (reserve_of(book.spec, order) > funds) return Reason::insufficient_funds;

  if (order.flags.post_only() && !book.collecting() && book.crosses(order)) return Reason::post_only;
  if (order.flags.tif() == TimeInForce::fok && !book.fills_completely(order)) return Reason::fok_unfillable;
  return Reason::ok;
}

// In chain mode an order that crosses pays no message fee, and one that betters the best price pays a higher
// one. Its message has already been charged the usual one.
void classify(State& state, const Order& order) {
  const Book& book = state.books.at(order.book);
  if (!state.escrow || book.collecting()) return;
  Amount& fees = state.pledges.at(order.session).fees;
  const std::vector<Order>& own = book.queue(order.side());
  const bool betters = own.empty() || !own.front().accepts(order.price);
  if (book.crosses(order)) {
    fees -= Amount{state.escrow->message_fee};
  } else if (betters && order.flags.tif() != TimeInForce::ioc) {
    fees = fees - Amount{state.escrow->message_fee} + Amount{state.escrow->improve_fee};
  }
}

// Trades an order that passed the checks, and disposes of what is left.
void enter(State& state, Order order) {
  Book& book = state.books.at(order.book);
  const SelfTrade mode = order.flags.stp();
  while (!book.collecting() && book.crosses(order)) {
    Order& maker = book.queue(opposite(order.side())).front();
    if (maker.account == order.account && mode != SelfTrade::allow) {
      if (mode != SelfTrade::cancel_newest) state.put_out(maker, Cause::stp);
      if (mode == SelfTrade::cancel_oldest) continue;
      state.put_out(order, Cause::stp);
      return;
    }
    const Lots qty = std::min(order.open, maker.open);
    state.fill(order, Cause::taker, maker.price, qty);
    state.fill(maker, Cause::maker, maker.price, qty);
    if (maker.open.zero()) book.erase(maker);
    if (order.open.zero()) return;
  }
  if (order.flags.tif() == TimeInForce::ioc && !book.collecting()) {
    state.put_out(order, Cause::ioc);
  } else {
    book.insert(order);
    state.acknowledge(order);
  }
}

Reason new_order(State& state, const Origin& from, const Message& message) {
  if (!state.books.contains(message.book)) return Reason::unknown_book;
  if (message.qty.zero()) return Reason::bad_qty;
  if (message.price.zero()) return Reason::bad_tick;
  if (!message.flags.known()) return Reason::bad_flags;
  const TimeInForce tif = message.flags.tif();
  if (message.flags.post_only() && tif != TimeInForce::gtc && tif != TimeInForce::day) {
    return Reason::bad_flags;
  }
  const bool collecting = state.books.at(message.book).collecting();
  if (tif == TimeInForce::auction && !collecting) return Reason::auction_phase;
  if (tif == TimeInForce::fok && collecting) return Reason::auction_phase;
  if (state.find_order(from.session.id, message.id) != nullptr) return Reason::duplicate_id;

  const Order order{{.session = from.session.id,
                     .id = message.id,
                     .book = message.book,
                     .flags = message.flags,
                     .index = from.index,
                     .price = message.price,
                     .open = message.qty,
                     .stamp = from.stamp},
                    from.session.account};
  const Reason reason = check_entry(state, order, nullptr);
  if (reason != Reason::ok) return reason;
  classify(state, order);
  enter(state, order);
  return Reason::ok;
}

Reason reduce(State& state, const Origin& from, const Message& message) {
  if (message.qty.zero()) return Reason::bad_qty;
  Order* order = state.find_order(from.session.id, message.id);
  if (order == nullptr) return Reason::unknown_order;
  if (message.qty >= order->open) {
    state.put_out(*order, Cause::cancel);
  } else {
    order->open -= message.qty;
    state.acknowledge(*order);
  }
  return Reason::ok;
}

Reason replace(State& state, const Origin& from, const Message& message) {
  if (message.qty.zero()) return Reason::bad_qty;
  if (message.price.zero()) return Reason::bad_tick;
  Order* old = state.find_order(from.session.id, message.id);
  if (old == nullptr) return Reason::unknown_order;
  if (message.qty <= old->filled) {
    state.put_out(*old, Cause::cancel);
    return Reason::ok;
  }
  const Lots open = message.qty - old->filled;
  if (message.price == old->price && open <= old->open) {
    old->open = open;
    state.acknowledge(*old);
    return Reason::ok;
  }

  Order order = *old;
  order.price = message.price;
  order.open = open;
  order.stamp = from.stamp;
  order.index = from.index;
  if (const Reason reason = check_entry(state, order, old); reason != Reason::ok) return reason;
  classify(state, order);
  state.books.at(order.book).erase(*old);
  enter(state, order);
  return Reason::ok;
}

// The session whose orders a cancel is meant for, if the sender may cancel them.
std::optional<SessionId> owner_of(State& state, const Origin& from, const Message& message) {
  if (message.owner() == SessionId{}) return from.session.id;
  const SessionRow* owner = state.open_session(message.owner());
  if (owner == nullptr || owner->account != from.session.account) return std::nullopt;
  return owner->id;
}

Reason cancel(State& state, const Origin& from, const Message& message) {
  const auto owner = owner_of(state, from, message);
  if (!owner) return Reason::unknown_session;
  const Order* order = state.find_order(*owner, message.id);
  if (order == nullptr) return Reason::unknown_order;
  state.put_out(*order, Cause::cancel);
  if (*owner != from.session.id) {
    state.send(from.session.id, {.kind = RecordKind::done, .id = message.id, .qty = {1}});
  }
  return Reason::ok;
}

Reason cancel_all(State& state, const Origin& from, const Message& message) {
  const auto owner = owner_of(state, from, message);
  if (!owner) return Reason::unknown_session;
  const u32 count = state.put_all_out(*owner, Cause::cancel);
  state.send(from.session.id, {.kind = RecordKind::done, .qty = {count}});
  return Reason::ok;
}

// Charges one message, unless that would take the session's clock more than `allowance` past the stamp.
bool charge(const Origin& from, Duration allowance) {
  SessionRow& session = from.session;
  // Plain numbers, whose difference is right even if the clock has wrapped round at the end of time.
  const Duration ahead{session.busy_until.value - from.stamp.value};
  if (ahead + session.cost > allowance) return false;
  session.busy_until = session.busy_until + session.cost;
  return true;
}

Reason run(State& state, const Origin& from, const Message& message) {
  const auto limited = [&](Duration allowance, const auto& handle) {
    return charge(from, allowance) ? handle(state, from, message) : Reason::rate_limited;
  };
  switch (message.kind) {
    case MessageKind::new_order: return limited(seconds(1), new_order);
    case MessageKind::replace: return limited(seconds(1), replace);
    case MessageKind::cancel: return limited(seconds(2), cancel);
    case MessageKind::reduce: return limited(seconds(2), reduce);
    case MessageKind::cancel_all: return limited(seconds(2), cancel_all);
    case MessageKind::heartbeat:
      state.events.push_back(
          {.session = from.session.id,
           .record = Record::with_number(RecordKind::seen, message.record_number().value)});
      return Reason::ok;
    default: return Reason::bad_message;
  }
}

void collect(Book& book, Ticks fallback) {
  if (book.halted == 0 && !book.collecting()) book.reference = book.choose_reference(fallback);
}

Reason run_from_window(State& state, const Origin& from, const Message& message, bool halted) {
  if (message.kind == MessageKind::replace && halted) return Reason::book_halted;
  if (message.kind == MessageKind::new_order) {
    if (halted) return Reason::book_halted;
    if (message.flags.tif() == TimeInForce::fok) return Reason::auction_phase;
    if (state.books.contains(message.book)) collect(state.books.at(message.book), message.price);
  }
  return run(state, from, message);
}

// Fills one side's orders in priority until the volume is used.
void allocate(State& state, std::vector<Order>& orders, Clearing clearing) {
  u64 left = clearing.volume;
  for (Order& order : orders) {
    if (left == 0) break;
    const Lots qty{static_cast<u32>(std::min<u64>(left, order.open.value))};
    state.fill(order, Cause::auction, clearing.price, qty);
    left -= qty.value;
  }
  std::erase_if(orders, [](const Order& order) { return order.open.zero(); });
}

}  // namespace

void apply_packet(State& state, const Entry& entry) {
  const Time stamp = entry.stamp;
  const auto request = Request::parse(entry.payload);
  if (!request) return;
  SessionRow* session = state.open_session(request->header().session);
  if (session == nullptr || request->header().number != session->next_packet) return;
  ++session->next_packet;
  if (state.escrow && entry.kind == EntryKind::packet) state.escrow->last_packet = stamp;
  session->busy_until = std::max(session->busy_until, stamp);
  for (size_t index = 0; index < request->count(); ++index) {
    const Message message = request->message(index);
    if (state.escrow && message.kind != MessageKind::heartbeat)
      state.pledges.at(session->id).fees += Amount{state.escrow->message_fee};
    const Origin from{*session, stamp, static_cast<u8>(index)};
    const Reason reason = entry.kind == EntryKind::packet
                              ? run(state, from, message)
                              : run_from_window(state, from, message, entry.kind == EntryKind::halted);
    if (reason != Reason::ok) state.send(session->id, Record::reject(message, reason));
  }
}

void begin_window(State& state) {
  for (auto& [id, book] : state.books) collect(book, {});
}

void uncross(State& state, Time stamp, BookId id) {
  if (!state.books.contains(id)) return;
  Book& book = state.books.at(id);
  if (!book.collecting() || book.halted != 0 || stamp < book.uncross_at) return;

  if (state.escrow) {
    const bool has_an_end = book.uncross_at != Time{};
    if (state.escrow->verified < (has_an_end ? book.uncross_at : state.escrow->last_packet)) {
      if (!has_an_end) book.uncross_at = stamp;
      return;
    }
  }
  const Clearing clearing = book.clearing();
  state.events.push_back(
      {.record = Record::with_number(RecordKind::uncross, clearing.volume, id, clearing.price)});
  allocate(state, book.buys, clearing);
  allocate(state, book.sells, clearing);
  const auto ends_now = [&](const Order& order) {
    const TimeInForce tif = order.flags.tif();
    return order.book == id && (tif == TimeInForce::ioc || tif == TimeInForce::auction);
  };
  for (const Order& order : state.orders_where(ends_now)) state.put_out(order, Cause::auction);
  book.reference = {};
  book.uncross_at = {};
}

void roll_date(State& state, Time stamp, Date date) {
  if (date <= state.group.date || date > date_of(stamp)) return;
  state.group.date = date;
  const auto expires = [](const Order& order) { return order.flags.tif() == TimeInForce::day; };
  for (const Order& order : state.orders_where(expires)) state.put_out(order, Cause::expired);
}

}  // namespace sunbook::reference
