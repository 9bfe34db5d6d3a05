#include "engine/lanes/matcher.hpp"

namespace sunbook {

// One side of a book, as the rules of matching want it.
class Matcher::Makers {
 public:
  Makers(Matcher& matcher, OpenBook& book, Side side) : matcher_(matcher), book_(book), depth_(book[side]) {}

  bool reached_by(Ticks limit) {
    first_ = depth_.first_within(limit);
    return first_ != nullptr;
  }
  bool can_fill(const Terms& terms) { return depth_.can_fill(terms); }
  [[nodiscard]] const Offer& first() const { return *first_; }

  void cancel_first() {
    matcher_.rule(*first_, {.cause = Cause::stp});
    first_->open = {};
  }
  void cancel_taker(const Offer& taker) { matcher_.rule(taker, {.cause = Cause::stp}); }

  void trade(Offer& taker, Lots qty) {
    const Ticks price = book_.last_trade = first_->price;
    taker.open -= qty;
    first_->open -= qty;
    matcher_.rule(taker, {.price = price, .qty = qty, .cause = Cause::taker});
    matcher_.rule(*first_, {.price = price, .qty = qty, .cause = Cause::maker});
    matcher_.trades_.push_back({.kind = RecordKind::fill,
                                .detail = static_cast<u8>(Cause::taker),
                                .book = book_.id,
                                .price = price,
                                .qty = qty});
  }

 private:
  Matcher& matcher_;
  OpenBook& book_;
  Depth& depth_;
  Offer* first_ = nullptr;
};

Matcher::Matcher(const EngineState& state, std::span<Docket> dockets)
    : state_(state),
      quiet_(state.limits.books + 1),
      bench_{
          .markets = state.markets, .dockets = dockets, .agenda = Agenda(dockets.size() * most_lane_packets)},
      by_id_(quiet_.size()) {
  trades_.reserve(dockets.size() * dockets.front().steps.size());
  for (auto* list : {&lately_, &spare_, &open_}) list->reserve(quiet_.size());
  spare_.push_back(&pool_.emplace_back(bench_));
}

void Matcher::forget_quiet_prices() {
  std::fill_n(quiet_.begin(), state_.listings.size() + 1, QuietPrices{});
}

void Matcher::prepare(size_t lane) {
  for (OpenBook* book : lately_) {
    for (Depth& depth : book->sides) depth.prepare(book->id, lane);
  }
}

void Matcher::begin_round(LaneSet prepared) {
  prepared_ = prepared;
  prepared.for_each([&](size_t lane) { fetch_all(bench_.dockets[lane].examined); });
  prepared.for_each([&](size_t lane) { hear(lane); });
}

void Matcher::hear(size_t lane) {
  for (const Offer& offer : bench_.dockets[lane].examined) bench_.agenda.add(offer);
}

[[gnu::flatten]] void Matcher::run_until(Position end) {
  while (const auto next = bench_.agenda.take_before(end)) examine(*next);
  bench_.now = end;
}

void Matcher::forget(size_t lane) {
  prepared_.remove(lane);
  for (OpenBook* book : open_) {
    for (Depth& depth : book->sides) depth.forget(lane);
  }
}

Matcher::OpenBook& Matcher::open(BookId id) {
  OpenBook*& book = by_id_[id.value];
  if (book != nullptr && book->open) return *book;
  const LaneSet prepared = book != nullptr ? prepared_ : LaneSet{};
  if (book == nullptr) {
    if (spare_.empty()) spare_.push_back(&pool_.emplace_back(bench_));
    book = spare_.back();
    spare_.pop_back();
    book->id = id;
  }
  book->open = true;
  book->last_trade = state_.book(id).last_trade;
  for (Depth& depth : book->sides) depth.begin(id, prepared);
  return *open_.emplace_back(book);
}

Reason Matcher::check(BookId id, const Terms& terms) {
  OpenBook& book = open(id);
  if (outside_collar(terms.price, book.last_trade, state_.listing(id).spec.limits.collar_ppm))
    return Reason::price_collar;
  Makers makers(*this, book, opposite(terms.flags.side()));
  return state_.book(id).collecting() ? Reason::ok : check_against(makers, terms);
}

void Matcher::examine(Offer taker) {
  ++examined_;
  bench_.now = taker.arrives;
  const Reason reason = check(
      taker.book, {.account = taker.account, .flags = taker.flags, .price = taker.price, .open = taker.open});
  if (reason != Reason::ok) return rule(taker, {.refusal = reason});
  if (state_.book(taker.book).collecting()) return;

  const Side side = taker.flags.side();
  OpenBook& book = *by_id_[taker.book.value];
  Makers makers(*this, book, opposite(side));
  QuietPrices& quiet = quiet_[book.id.value];
  if (match(makers, taker) && !is_fleeting(state_.book(book.id), taker.flags)) {
    book[side].add(taker);
    quiet.avoid(side, taker.price);
  }
  if (!quiet.trades.has(book.last_trade)) recall_all(book);
}

void Matcher::rule(const Offer& order, Ruling ruling) {
  ruled_.add(order.lane);
  ruling.position = bench_.now;
  ruling.turn = turn_++;
  ruling.handle = order.handle;
  bench_.dockets[order.lane].rulings.push_back(ruling);
}

// The collar has moved further than the lanes allowed for.
[[gnu::noinline]] void Matcher::recall_all(OpenBook& book) {
  quiet_[book.id.value] = {};
  for (Depth& depth : book.sides) depth.all_recalled();
  for (const Docket& docket : bench_.dockets) {
    for (const Step& step : docket.used()) {
      if (step.kind == Step::Kind::quiet && step.position > bench_.now &&
          docket.market.orders()[step.handle].book == book.id)
        bench_.recall(docket.offer(step.handle));
    }
  }
}

void Matcher::end_round() {
  for (OpenBook* book : lately_) {
    if (!book->open) spare_.push_back(std::exchange(by_id_[book->id.value], nullptr));
  }
  for (OpenBook* book : open_) {
    quiet_[book->id.value] = QuietPrices::of(state_, book->id);
    for (Depth& depth : book->sides) depth.end();
    book->open = false;
  }
  if (lately_ != open_) lately_ = open_;
  open_.clear();
  bench_.agenda.restart();
  turn_ = 0;
  ruled_ = {};
  trades_.clear();
}

}  // namespace sunbook
