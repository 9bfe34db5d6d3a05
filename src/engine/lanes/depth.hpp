#pragma once

#include "book/matcher.hpp"
#include "engine/lanes/docket.hpp"

namespace sunbook {

// A heap whose least item comes first.
template <class T>
class LeastFirst {
 public:
  [[nodiscard]] bool empty() const { return items_.empty(); }
  [[nodiscard]] T top() const { return items_.front(); }
  void reserve(size_t count) { items_.reserve(count); }
  void clear() { items_.clear(); }
  void push(T item) {
    items_.push_back(item);
    std::ranges::push_heap(items_, std::greater{});
  }
  T pop() {
    std::ranges::pop_heap(items_, std::greater{});
    const T least = items_.back();
    items_.pop_back();
    return least;
  }

 private:
  std::vector<T> items_;
};

// An order as the matcher sees it. The matcher changes no lane's own.
struct Seen {
  Handle handle;  // 0 stands for all of a lane's, before the first is read
  AccountId account;
  Ticks price;
  Lots open;
  OrderFlags flags;
  u8 lane;
  u16 step;    // its first that has not been allowed for, or 0
  u32 visit;   // of its lane, on which this was read
  u32 cursor;  // that yields its lane's next, counted from 1; or 0
};

// What the matcher shares with its views of the books.
struct Bench {
  ConstMarkets markets;
  std::span<Docket> dockets;
  Position now = 0;
  std::array<u32, max_lanes> visits{};  // counts the times that each lane has settled
  LeastFirst<u64> agenda;               // of appointments
  u64 recalled = 0;

  // Puts a quiet order on the agenda after all.
  void recall(size_t lane, u16 number) {
    Step& step = dockets[lane].steps[number];
    step.kind = Step::Kind::examined;
    agenda.push(appointment(step.position, lane, number));
    ++recalled;
  }
};

// One side of a book, across all lanes, as it stands at the matcher's position. The lanes' queues are ahead
// of that: they hold orders that have yet to arrive, and orders whose cancels are still to be settled.
class Depth {
 public:
  explicit Depth(Bench& bench);

  void begin(BookId book, Side side);
  // The lane has settled, so all that was read of it is out of date.
  void forget(size_t lane) { unread_.add(lane); }
  // An examined order has come to rest.
  void add(const Seen& order, Priority priority);

  // The first order, if an opposite one with this limit would trade with it. Every quiet order that has yet
  // to arrive and would stand before that one is recalled, so none can cross an order that comes to rest.
  Seen* first_within(Ticks limit) {
    const u32 rank = rank_of(side_, limit);
    if (unread_.empty() && (heap_.empty() || heap_.top() >> 96U > rank)) return nullptr;
    return search(rank);
  }
  bool can_fill(const Terms& terms);

 private:
  Seen* search(u32 limit);
  void read_lanes();
  bool is_there(Seen& order);
  Priority take_first();
  Seen& seen(Priority key) { return seen_[static_cast<u32>(key) % (1U << free_priority_bits)]; }

  Bench& bench_;
  BookId book_;
  Side side_{};
  LaneSet unread_;
  LeastFirst<Priority> heap_;  // with a place in `seen_`
  std::vector<Seen> seen_;
  std::vector<Cursor> cursors_;
  std::vector<Priority> passed_;
};

}  // namespace sunbook
