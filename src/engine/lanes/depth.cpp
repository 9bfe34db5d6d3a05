#include "engine/lanes/depth.hpp"

namespace sunbook {

Depth::Depth(Bench& bench) : bench_(bench) {
  constexpr size_t usual = 1024;
  heap_.reserve(usual);
  seen_.reserve(usual);
  cursors_.reserve(max_lanes);
}

void Depth::begin(BookId book, Side side) {
  book_ = book;
  side_ = side;
  unread_ = LaneSet::first(bench_.markets.size());
  heap_.clear();
  seen_.clear();
  cursors_.clear();
}

void Depth::add(const Seen& order, Priority priority) {
  invariant(seen_.size() >> free_priority_bits == 0);
  heap_.push(priority | seen_.size());
  seen_.push_back(order);
}

// Only the best price of each, so that a lane which is far from it costs no more.
void Depth::read_lanes() {
  std::exchange(unread_, {}).for_each([&](size_t lane) {
    const Ladder& ladder = bench_.markets[lane].book(book_)[side_];
    if (ladder.best != 0)
      add({.lane = static_cast<u8>(lane), .visit = bench_.visits[lane]},
          priority_of(static_cast<u32>(ladder.best_rank), {}, 0));
  });
}

Seen* Depth::search(u32 limit) {
  read_lanes();
  while (!heap_.empty() && heap_.top() >> 96U <= limit) {
    Seen& first = seen(heap_.top());
    if (first.visit != bench_.visits[first.lane]) {
      heap_.pop();
    } else if (is_there(first)) {
      return &first;
    } else {
      take_first();
    }
  }
  return nullptr;
}

bool Depth::is_there(Seen& order) {
  while (order.step != 0 && !order.open.zero()) {
    const Step& step = bench_.dockets[order.lane].steps[order.step];
    if (step.kind == Step::Kind::examined) return false;  // it is added if and when it comes to rest
    if (step.position > bench_.now) {
      if (step.kind == Step::Kind::take_off) break;
      bench_.recall(order.lane, order.step);
      return false;
    }
    if (step.kind == Step::Kind::take_off) order.open -= std::min(order.open, step.lots_off());
    order.step = step.next;
  }
  return !order.open.zero();
}

// Its lane's next order takes its place.
Priority Depth::take_first() {
  const Priority key = heap_.pop();
  Seen& first = seen(key);
  const u8 lane = first.lane;
  const Market& market = bench_.markets[lane];
  if (first.handle == 0) {
    cursors_.emplace_back(market, market.book(book_)[side_], any_price(side_));
    first.cursor = static_cast<u32>(cursors_.size());
  }
  const u32 number = std::exchange(first.cursor, 0);
  if (number == 0) return key;
  Cursor& cursor = cursors_[number - 1];
  const Handle next = cursor.next();
  if (next == 0) return key;
  const Docket& docket = bench_.dockets[lane];
  cursor.for_each_soon([&](Handle soon) {
    __builtin_prefetch(&market.orders()[soon]);
    __builtin_prefetch(&docket.first_steps[soon]);
  });
  const Order& order = market.orders()[next];
  add({.handle = next,
       .account = order.account,
       .price = order.price,
       .open = order.open,
       .lane = lane,
       .step = docket.first_steps[next],
       .visit = bench_.visits[lane],
       .cursor = number},
      priority_of(order));
  return key;
}

bool Depth::can_fill(const Terms& terms) {
  // The lanes' totals can only be too high.
  if (!enough_offered(bench_.markets, book_, terms)) return false;
  const bool fills = would_fill(terms, [&]() -> const Seen* {
    if (first_within(terms.price) == nullptr) return nullptr;
    return &seen(passed_.emplace_back(take_first()));
  });
  for (const Priority key : passed_) heap_.push(key);
  passed_.clear();
  return fills;
}

}  // namespace sunbook
