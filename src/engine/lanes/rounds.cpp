#include "engine/lanes/rounds.hpp"

#include "engine/packets.hpp"

namespace sunbook {
namespace {

std::vector<Docket> make_dockets(const EngineState& state, size_t packets) {
  std::vector<Docket> dockets;
  dockets.reserve(state.markets.size());
  for (const Market& market : state.markets)
    dockets.emplace_back(market, static_cast<u8>(dockets.size()), state.limits.orders,
                         packets * max_messages);
  return dockets;
}

bool needs_settled_books(const EngineState& state, EntryKind kind, const Request& request) {
  for (size_t i = 0; i < request.count(); ++i) {
    const Message message = request.message(i);
    if ((is_far_reaching(message.flags, message.qty) && message.kind == MessageKind::new_order) ||
        (kind != EntryKind::packet && may_begin_auction(state, kind, message)))
      return true;
  }
  return false;
}

}  // namespace

Rounds::Rounds(EngineState& state, const EngineOptions& options, EventBuffer& events, EventSink& sink)
    : state_(state),
      team_(*options.team),
      lane_packets_(options.lane_packets),
      events_(events),
      sink_(sink),
      dockets_(make_dockets(state, lane_packets_)),
      matcher_(state, dockets_),
      inboxes_(dockets_.size()),
      seats_(state.limits.sessions) {
  invariant(lane_packets_ > 0 && lane_packets_ <= most_lane_packets);
  for (size_t lane = 0; lane < dockets_.size(); ++lane) {
    lanes_.push_back(std::make_unique<Lane>(state, lane, dockets_[lane], matcher_, sink.for_lane(lane)));
    inboxes_[lane].packets.reserve(lane_packets_);
  }
}

const Rounds::Seat* Rounds::seat_of(SessionId session) {
  Seat& seat = seats_[state_.slot_of(session)];
  if (session == SessionId{}) return nullptr;
  if (seat.session == session && seat.books == state_.listings.size()) return &seat;
  if (!state_.is_open(session)) return nullptr;
  const AccountId account = state_.session(session).account;
  const auto pays_it = [&](const Listing& listing) { return listing.spec.fee_account == account; };
  seat = {.session = session,
          .books = static_cast<u16>(state_.listings.size()),
          .lane = state_.lanes.lane_of(account),
          .takes_fees = std::ranges::any_of(state_.listings, pays_it)};
  return &seat;
}

void Rounds::add(Time stamp, EntryKind kind, const Request& request) {
  const Seat* seat = seat_of(request.header().session);
  if (seat == nullptr) return;
  std::vector<Lane::Packet>& inbox = inboxes_[seat->lane].packets;
  const auto count = static_cast<u32>(request.count());
  const bool depends = seat->takes_fees || needs_settled_books(state_, kind, request);
  counters_.full_rounds += inbox.size() == lane_packets_ ? 1U : 0U;
  if (depends || inbox.size() == lane_packets_ || spare_orders_ < count) run();
  if (packets_ == 0) spare_orders_ = state_.limits.orders - state_.order_count();

  inbox.push_back(
      {.request = request, .stamp = stamp, .position = ++packets_ * positions_per_packet, .kind = kind});
  busy_.add(seat->lane);
  alone_ = depends || spare_orders_ < count;
  if (alone_) return run();
  spare_orders_ -= count;
}

u32 Rounds::room_of(size_t lane) const {
  return state_.limits.orders - (alone_ ? state_.order_count() - state_.markets[lane].orders().size() : 0);
}

void Rounds::run() {
  if (packets_ == 0) return;
  ++counters_.rounds;
  events_.flush();
  team_.run(busy_, [&](size_t lane) {
    lanes_[lane]->begin(inboxes_[lane].packets, room_of(lane));
    lanes_[lane]->run_ahead();
    matcher_.prepare(lane);
  });

  team_.run_serially([&] { match(); });
  const LaneSet involved{busy_.bits | matcher_.ruled().bits};
  team_.run(involved, [&](size_t lane) {
    lanes_[lane]->settle();
    lanes_[lane]->end_round();
  });
  publish(involved);
  merge_events();
  matcher_.end_round();
  std::exchange(busy_, {}).for_each([&](size_t lane) { inboxes_[lane].packets.clear(); });
  packets_ = 0;
}

void Rounds::match() {
  LaneSet waiting;
  matcher_.begin_round(busy_);
  busy_.for_each([&](size_t lane) {
    if (lanes_[lane]->waits_at() != end_of_round) waiting.add(lane);
  });
  while (!waiting.empty()) {
    std::pair first{end_of_round, size_t{}};
    waiting.for_each([&](size_t lane) { first = std::min(first, {lanes_[lane]->waits_at(), lane}); });
    const auto [position, lane] = first;
    matcher_.run_until(position);
    decide_in(lane);
    if (lanes_[lane]->waits_at() == end_of_round) waiting.remove(lane);
  }
  matcher_.run_until(end_of_round);
}

// A lane can settle in mid-round only if it has not run past the matcher.
void Rounds::decide_in(size_t lane) {
  ++counters_.waits;
  LaneSet settled = alone_ ? matcher_.ruled() : LaneSet{};
  settled.add(lane);
  settled.for_each([&](size_t one) {
    lanes_[one]->settle();
    matcher_.forget(one);
  });
  publish(settled);
  lanes_[lane]->decide(room_of(lane));
  lanes_[lane]->run_ahead();
  matcher_.forget(lane);
  matcher_.hear(lane);
}

// Brings what the lanes share up to date.
void Rounds::publish(LaneSet settled) {
  Settlement settlement(state_, events_);
  matcher_.for_each_book([&](BookId book, Ticks last_trade) {
    if (state_.book(book).last_trade != last_trade) set_last_trade(state_.markets, book, last_trade);
    Amount fees;
    settled.for_each([&](size_t lane) { fees += lanes_[lane]->take_fees(book); });
    settlement.pay_fee(state_.listing(book).spec, fees);
  });
}

void Rounds::merge_events() {
  if (sink_.for_lane(0) != nullptr) return sink_.traded(matcher_.trades());
  for (const auto& lane : lanes_) {
    merged_.append_range(lane->recorder().events);
    lane->recorder().events.clear();
  }
  std::ranges::stable_sort(merged_, {}, &std::pair<u64, Event>::first);
  for (const auto& [place, event] : merged_) events_.push(event);
  merged_.clear();
}

LaneCounters Rounds::counters() const {
  LaneCounters counters = counters_;
  counters.examined = matcher_.examined();
  counters.recalled = matcher_.recalled();
  for (const auto& lane : lanes_) counters.overtaken += lane->overtaken();
  return counters;
}

}  // namespace sunbook
