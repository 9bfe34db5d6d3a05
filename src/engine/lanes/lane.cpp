#include "engine/lanes/lane.hpp"

#include "engine/packet_run.hpp"

namespace sunbook {
namespace {

constexpr size_t fetch_batch = 32;
// The matcher and the lane both walk an order's steps.
constexpr size_t most_steps_of_an_order = 8;
constexpr u32 after_all_rulings = ~u32{0};

// Another core that fetches its own lines takes their neighbours too, and a write must first win them back.
void claim(const void* line) { asm("prefetchw %0" : : "m"(*static_cast<const u8*>(line))); }

void claim_money(const EngineState& state, SessionId session) {
  const AccountId account = state.session(session).account;
  claim(&state.account(account));
  claim(&state.balance(account, {1}));
}

// Whether a fill or a cancel that is not settled yet could have changed it.
bool is_provisional(Reason reason) {
  return reason == Reason::duplicate_id || reason == Reason::too_many_orders ||
         reason == Reason::orders_full || reason == Reason::price_collar ||
         reason == Reason::insufficient_funds;
}

}  // namespace

// How a lane's desk executes an order: it goes into its queue whatever it is, and the matcher rules on it
// later.
struct Lane::Later {
  // A replace that is refused must leave the old order alone, so it cannot be taken back like a new one.
  Reason check(Market& /*market*/, Book& book, const Terms& terms, const Order* replaced,
               Settlement& /*host*/) const {
    if (replaced != nullptr) return matcher->check(book.id, terms);
    if (!is_far_reaching(terms.flags, terms.open)) return Reason::ok;
    if (matcher == nullptr) return undecided;
    return can_fill(markets, book.id, terms) ? Reason::ok : Reason::fok_unfillable;
  }

  bool execute(Market& market, Book& book, Handle handle, const Terms& /*terms*/,
               Settlement& /*host*/) const {
    market.enqueue(book, handle);
    *entered = handle;
    return true;
  }

  Matcher* matcher;  // null while the lane runs ahead
  Handle* entered;
  ConstMarkets markets;
};

// The clerk that runs ahead of the matcher.
class Lane::Forecast {
 public:
  static constexpr bool forecasts = true;

  explicit Forecast(Lane& lane)
      : lane_(lane),
        settlement_(lane.settlement()),
        desk_(lane.market_, settlement_, {.matcher = nullptr, .entered = &entered_}) {}

  Reason submit(const Origin& origin, const Message& message) {
    const Reason reason = desk_.submit(origin, message);
    if (reason != Reason::ok) return is_provisional(reason) ? undecided : reason;
    lane_.add_order(entered_, origin, message);
    return Reason::ok;
  }

  Reason cancel(const Origin& origin, const Message& message) {
    const Handle handle = lane_.market_.orders().find(order_key(origin.session, message.id));
    if (handle == 0) return Reason::unknown_order;
    Docket& docket = lane_.docket_;
    u16* link = &docket.first_steps[handle];
    for (size_t length = 1; *link != 0; link = &docket.steps[*link].next) {
      if (++length > most_steps_of_an_order) return undecided;
    }
    lane_.add_step(Step::Kind::take_off, origin, message).handle = handle;
    *link = docket.count;
    return Reason::ok;
  }

  Reason reduce(const Origin& origin, const Message& message) {
    return message.qty.zero() ? undecided : cancel(origin, message);
  }
  // What it leaves open depends on the order's fills.
  static Reason replace(const Origin& /*origin*/, const Message& /*message*/) { return undecided; }
  static Reason cancel_for_owner(const Origin& /*origin*/, const Message& /*message*/) { return undecided; }

  void seen(const Origin& origin, const Message& heartbeat) {
    lane_.add_step(Step::Kind::seen, origin, heartbeat);
  }
  void reject(const Origin& origin, const Message& message, Reason reason) {
    lane_.add_step(Step::Kind::reject, origin, message).reason = reason;
  }

 private:
  Lane& lane_;
  Settlement settlement_;
  Handle entered_ = 0;
  Desk<Settlement, Later> desk_;
};

Lane::Lane(EngineState& state, size_t number, Docket& docket, Matcher& matcher, EventSink* sink)
    : state_(state),

      market_(state.markets[number]),
      docket_(docket),
      matcher_(matcher),
      sink_(sink != nullptr ? *sink : recorder_),
      records_(sink == nullptr),
      events_(sink_),
      fees_(state.limits.books + 1) {
  examined_.reserve(docket.steps.size());
}

void Lane::begin(std::span<const Packet> packets, u32 room) {
  for (size_t i = 0; i < packets.size(); i += 2) __builtin_prefetch(&packets[i]);
  packets_ = packets;
  room_ = room;
}

Step& Lane::add_step(Step::Kind kind, const Origin& origin, const Message& message) {
  return docket_.steps[++docket_.count] = {.position = packets_.front().position + origin.index,
                                           .session = origin.session,
                                           .kind = kind,
                                           .message = message};
}

void Lane::add_order(Handle handle, const Origin& origin, const Message& message) {
  const Order& order = market_.orders()[handle];
  Step& step = add_step(Step::Kind::quiet, origin, message);
  step.handle = handle;
  docket_.first_steps[handle] = docket_.count;
  if (matcher_.quiet(order.book).has(order.side(), order.price) &&
      (order.flags.tif() <= TimeInForce::day || market_.book(order.book).collecting()))
    return;
  step.kind = Step::Kind::examined;
  examined_.push_back(handle);
}

void Lane::fetch_ahead() {
  fetched_ = std::min(fetch_batch, packets_.size());
  Lookahead lookahead(market_);
  for (const Packet& packet : packets_.first(fetched_)) {
    claim(&state_.session(packet.request.header().session));
    look_ahead(lookahead, packet.request);
  }
  lookahead.fetch_orders();
  for (const Packet& packet : packets_.first(fetched_)) claim_money(state_, packet.request.header().session);
  lookahead.fetch_neighbours();
}

[[gnu::flatten]] void Lane::run_ahead() {
  Forecast forecast(*this);
  for (; !packets_.empty(); packets_ = packets_.subspan(1), --fetched_) {
    if (fetched_ == 0) fetch_ahead();
    if (!run_ahead_in(packets_.front(), forecast)) break;
    session_ = nullptr;
    index_ = 0;
  }
  // Only now are their cancels known.
  for (const Handle handle : examined_) docket_.examined.push_back(docket_.offer(handle));
  examined_.clear();
}

bool Lane::run_ahead_in(const Packet& packet, Forecast& forecast) {
  if (session_ == nullptr) session_ = begin_packet(state_, packet.request);
  if (session_ == nullptr) return true;
  index_ = PacketRun(forecast, *session_, packet.stamp)
               .run(packet.request, index_, packet.request.count(), [&](const Message& message) {
                 if (packet.kind == EntryKind::packet) return Reason::ok;
                 return may_begin_auction(state_, packet.kind, message)
                            ? undecided
                            : window_verdict(packet.kind, message);
               });
  return index_ == packet.request.count();
}

void Lane::decide(u32 room) {
  room_ = room;
  const Packet& packet = packets_.front();
  place_events(waits_at(), after_all_rulings);
  Handle entered = 0;
  Clerk<Later> clerk(state_, market_, settlement(),
                     {.matcher = &matcher_, .entered = &entered, .markets = state_.markets});
  PacketRun(clerk, *session_, packet.stamp)
      .run(packet.request, index_, index_ + 1, [&](const Message& message) {
        return packet.kind == EntryKind::packet ? Reason::ok : obey_window(state_, packet.kind, message);
      });
  if (entered != 0)
    add_order(entered, {.session = session_->id, .index = static_cast<u8>(index_)},
              packet.request.message(index_));
  ++index_;
}

void Lane::place_events(Position position, u32 turn) {
  if (!records_) return;
  events_.flush();
  recorder_.place = u64{position} << 32U | turn;
}

[[gnu::flatten]] void Lane::settle() {
  Settlement host = settlement();
  Desk desk(market_, host);
  const std::span<const Ruling> rulings = docket_.rulings;
  fetch_all(docket_.rulings);
  for (const Ruling& one : rulings) market_.orders().prefetch_links(market_.orders()[one.handle]);
  for (size_t i = 0; i < docket_.count; i += max_messages) {
    claim(&state_.session(docket_.used()[i].session));
    claim_money(state_, docket_.used()[i].session);
  }
  auto ruling = rulings.begin();
  const auto obey_rulings_through = [&](Position position, const Step* step) {
    for (; ruling != rulings.end() && ruling->position <= position; ++ruling) {
      place_events(ruling->position, ruling->turn);
      if (ruling->refusal != Reason::ok && step != nullptr) {
        host.withdrawn(market_.orders()[ruling->handle]);
        market_.remove(ruling->handle);
        host.reject(step->session, step->message, ruling->refusal);
      } else if (ruling->cause == Cause::stp) {
        put_out(market_, ruling->handle, Cause::stp, host);
      } else {
        fill_resting(market_, ruling->handle, ruling->price, ruling->qty, ruling->cause, host);
      }
    }
  };

  for (const Step& step : docket_.used()) {
    obey_rulings_through(step.position, &step);
    place_events(step.position, after_all_rulings);
    docket_.first_steps[step.handle] = 0;
    // No slot is reused until the lane runs ahead again, so an order that has gone has nothing open.
    const Order& order = market_.orders()[step.handle];
    if (step.kind <= Step::Kind::examined) {
      if (order.open.zero()) continue;
      is_fleeting(market_.book(order.book), order.flags) ? put_out(market_, step.handle, Cause::ioc, host)
                                                         : host.acked(order);
    } else if (step.kind == Step::Kind::take_off && !order.open.zero()) {
      desk.take_off(step.handle, step.lots_off());
    } else if (step.kind == Step::Kind::seen) {
      host.seen(step.session, step.message);
    } else {
      overtaken_ += step.kind == Step::Kind::take_off ? 1U : 0U;
      host.reject(step.session, step.message,
                  step.kind == Step::Kind::reject ? step.reason : Reason::unknown_order);
    }
  }
  obey_rulings_through(end_of_round, nullptr);
  docket_.count = 0;
  docket_.examined.clear();
  docket_.rulings.clear();
}

void Lane::end_round() {
  events_.flush();
  sink_.end_round();
}

}  // namespace sunbook
