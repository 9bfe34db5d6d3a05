#include "engine/lanes/depth.hpp"

namespace sunbook {
namespace {

constexpr size_t read_at_a_time = 8;
constexpr size_t usual_size = 1024;

}  // namespace

Depth::Depth(Bench& bench, Side side)
    : bench_(bench), side_(side), fronts_(bench.dockets.size()), readings_(fronts_.size()) {
  heap_.reserve(usual_size);
  seen_.reserve(usual_size);
}

void Depth::prepare(BookId book, size_t lane) {
  fronts_[lane].begin(bench_.dockets[lane], book, side_);
  fronts_[lane].extend(bench_.dockets[lane], ahead_);
}

void Depth::begin(BookId book, LaneSet prepared) {
  book_ = book;
  unread_ = LaneSet::first(fronts_.size());
  recalled_after_ = end_of_round;
  heap_.clear();
  seen_.clear();
  for (size_t lane = 0; lane < fronts_.size(); ++lane) readings_[lane] = {.begun = prepared.has(lane)};
}

void Depth::end() {
  size_t read = 0;
  for (const Reading& reading : readings_) read += reading.next;
  const size_t wanted = std::min(2 * read / readings_.size(), Front::most_ahead / 2);
  if (wanted > ahead_ || wanted < ahead_ / 2) ahead_ = (ahead_ + wanted) / 2;
}

void Depth::forget(size_t lane) {
  unread_.add(lane);
  readings_[lane] = {.visit = readings_[lane].visit + 1};
}

void Depth::add(const Offer& offer) {
  push({.offer = offer, .visit = readings_[offer.lane].visit}, offer.priority());
  seen_.back().offer.arrives = 0;
}

void Depth::push(const Seen& seen, Priority priority) {
  invariant(seen_.size() >> (free_priority_bits - 1) == 0);  // which leaves room for what `pass_first` keeps
  heap_.push_back(priority | seen_.size());
  std::ranges::push_heap(heap_, std::greater{});
  seen_.push_back(seen);
}

void Depth::replace_first(Priority key) {
  size_t at = 0;
  for (size_t child = 1; child < heap_.size(); child = 2 * at + 1) {
    child += child + 1 < heap_.size() && heap_[child + 1] < heap_[child] ? 1U : 0U;
    if (key < heap_[child]) break;
    heap_[std::exchange(at, child)] = heap_[child];
  }
  heap_[at] = key;
}

// Only the best price of each, so that a lane which is far from it costs no more.
void Depth::read_lanes() {
  std::exchange(unread_, {}).for_each([&](size_t lane) {
    const Reading& reading = readings_[lane];
    u64 rank = 0;
    if (reading.begun && !fronts_[lane].offers().empty()) {
      fetch_all(fronts_[lane].offers());
    } else {
      rank = bench_.markets[lane].book(book_)[side_].best_rank;
    }
    if (rank != Ladder::empty)
      push({.offer = {.lane = static_cast<u8>(lane)}, .visit = reading.visit, .leads = true},
           priority_of(static_cast<u32>(rank), {}, 0));
  });
}

Offer* Depth::search(u32 limit) {
  read_lanes();
  while (!heap_.empty() && heap_.front() >> 96U <= limit) {
    Seen& first = seen(heap_.front());
    if (first.visit != readings_[first.offer.lane].visit) {
      first.leads = false;
    } else if (is_there(first.offer)) {
      return &first.offer;
    }
    pass_first(false);
  }
  return nullptr;
}

bool Depth::is_there(Offer& offer) {
  if (offer.open.zero() || offer.arrives > recalled_after_) return false;
  if (offer.arrives > bench_.now) {
    bench_.recall(offer);
    return false;
  }
  for (; offer.shrinks < bench_.now; bench_.dockets[offer.lane].next_take_off(offer)) {
    offer.open -= std::min(offer.open, offer.shrinks_by);
    if (offer.open.zero()) return false;
  }
  return true;
}

// With `keep`, its place in `seen_` is not reused.
void Depth::pass_first(bool keep) {
  Priority place = heap_.front() % (1U << free_priority_bits);
  if (Seen& first = seen(place); std::exchange(first.leads, false)) {
    const u8 lane = first.offer.lane;
    Reading& reading = readings_[lane];
    Front& front = fronts_[lane];
    if (!std::exchange(reading.begun, true)) front.begin(bench_.dockets[lane], book_, side_);
    if (reading.next == front.offers().size())
      front.extend(bench_.dockets[lane], std::clamp<size_t>(reading.next, 1, read_at_a_time));
    if (reading.next < front.offers().size()) {
      if (keep) {
        place = seen_.size();
        seen_.emplace_back();
      }
      const Offer& next = front.offers()[reading.next++];
      seen(place) = {.offer = next, .visit = reading.visit, .leads = true};
      return replace_first(next.priority() | place);
    }
  }
  const Priority last = heap_.back();
  heap_.pop_back();
  if (!heap_.empty()) replace_first(last);
}

bool Depth::can_fill(const Terms& terms) {
  if (is_far_reaching(terms.flags, terms.open)) return true;  // or its lane would have refused it
  FillCount count(terms);
  for (const Offer* maker = nullptr; (maker = first_within(terms.price)) != nullptr && count.add(*maker);) {
    passed_.push_back(heap_.front());
    pass_first(true);
  }
  for (; !passed_.empty(); passed_.pop_back()) {
    heap_.push_back(passed_.back());
    std::ranges::push_heap(heap_, std::greater{});
  }
  return count.fills();
}

}  // namespace sunbook
