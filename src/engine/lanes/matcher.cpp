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
  [[nodiscard]] const Seen& first() const { return *first_; }

  void cancel_first() {
    matcher_.rule(*first_, Cause::stp);
    first_->open = {};
  }
  void cancel_taker(const Seen& taker) { matcher_.rule(taker, Cause::stp); }

  void trade(Seen& taker, Lots qty) {
    const Ticks price = book_.last_trade = first_->price;
    taker.open -= qty;
    first_->open -= qty;
    matcher_.rule(taker, Cause::taker, price, qty);
    matcher_.rule(*first_, Cause::maker, price, qty);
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
  Seen* first_ = nullptr;
};

Matcher::Matcher(const EngineState& state, std::span<Docket> dockets)
    : state_(state),
      bench_{.markets = state.markets, .dockets = dockets},
      quiet_(state.limits.books + 1),
      places_(quiet_.size()) {
  const size_t steps = dockets.size() * dockets.front().steps.size();
  bench_.agenda.reserve(steps);
  trades_.reserve(steps);
  constexpr size_t usual_books = 4;
  while (books_.size() < usual_books) books_.emplace_back(bench_);
}

void Matcher::forget_quiet_prices() {
  std::fill_n(quiet_.begin(), state_.listings.size() + 1, QuietPrices{});
}

void Matcher::hear(size_t lane) {
  Docket& docket = bench_.dockets[lane];
  for (const u64 one : docket.examined) {
    __builtin_prefetch(&docket.steps[static_cast<u16>(one)]);
    bench_.agenda.push(one);
  }
}

void Matcher::run_until(Position end) {
  while (!bench_.agenda.empty() && bench_.agenda.top() >> 32U < end) {
    const u64 next = bench_.agenda.pop();
    const auto lane = static_cast<u8>(next >> 16U);
    examine(lane, bench_.dockets[lane].steps[static_cast<u16>(next)]);
  }
  bench_.now = end;
}

void Matcher::forget(size_t lane) {
  ++bench_.visits[lane];
  for (size_t i = 0; i < open_; ++i) {
    for (Depth& depth : books_[i].sides) depth.forget(lane);
  }
}

Matcher::OpenBook& Matcher::open(BookId id) {
  if (const u16 place = places_[id.value]) return books_[place - 1U];
  if (open_ == books_.size()) books_.emplace_back(bench_);
  OpenBook& book = books_[open_];
  places_[id.value] = static_cast<u16>(++open_);
  book.id = id;
  book.last_trade = state_.book(id).last_trade;
  for (const Side side : {Side::buy, Side::sell}) book[side].begin(id, side);
  return book;
}

Reason Matcher::check(BookId id, const Terms& terms) {
  OpenBook& book = open(id);
  if (outside_collar(terms.price, book.last_trade, state_.listing(id).spec.limits.collar_ppm))
    return Reason::price_collar;
  Makers makers(*this, book, opposite(terms.flags.side()));
  return state_.book(id).collecting() ? Reason::ok : check_against(makers, terms);
}

void Matcher::examine(u8 lane, Step& step) {
  ++examined_;
  bench_.now = step.position;
  const Order& order = bench_.markets[lane].orders()[step.handle];
  const Reason reason = check(
      order.book, {.account = order.account, .flags = order.flags, .price = order.price, .open = order.open});
  if (reason != Reason::ok) {
    step.reason = reason;
    return;
  }
  if (state_.book(order.book).collecting()) return;

  OpenBook& book = open(order.book);
  Makers makers(*this, book, opposite(order.side()));
  Seen taker{.handle = step.handle,
             .account = order.account,
             .price = order.price,
             .open = order.open,
             .flags = order.flags,
             .lane = lane,
             .step = step.next,
             .visit = bench_.visits[lane]};
  QuietPrices& quiet = quiet_[book.id.value];
  if (match(makers, taker) && !is_fleeting(state_.book(book.id), order.flags)) {
    book[order.side()].add(taker, priority_of(order));
    quiet.avoid(order.side(), order.price);
  }
  if (!quiet.trades.has(book.last_trade)) recall_all(book.id);
}

void Matcher::rule(const Seen& order, Cause cause, Ticks price, Lots qty) {
  ruled_.add(order.lane);
  bench_.dockets[order.lane].rulings.push_back({.position = bench_.now,
                                                .turn = turn_++,
                                                .handle = order.handle,
                                                .price = price,
                                                .qty = qty,
                                                .cause = cause});
}

// The collar has moved further than the lanes allowed for.
void Matcher::recall_all(BookId book) {
  quiet_[book.value] = {};
  for (size_t lane = 0; lane < bench_.dockets.size(); ++lane) {
    const Docket& docket = bench_.dockets[lane];
    for (u16 number = docket.count; number > 0 && docket.steps[number].position > bench_.now; --number) {
      const Step& step = docket.steps[number];
      if (step.kind == Step::Kind::quiet && bench_.markets[lane].orders()[step.handle].book == book)
        bench_.recall(lane, number);
    }
  }
}

void Matcher::end_round() {
  for_each_book([&](BookId book, Ticks) {
    quiet_[book.value] = QuietPrices::of(state_, book);
    places_[book.value] = 0;
  });
  open_ = turn_ = 0;
  ruled_ = {};
  trades_.clear();
}

}  // namespace sunbook
