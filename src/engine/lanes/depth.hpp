#pragma once

#include "book/matcher.hpp"
#include "engine/lanes/agenda.hpp"
#include "engine/lanes/front.hpp"

namespace sunbook {

// What the matcher shares with its views of the books.
struct Bench {
  ConstMarkets markets;
  std::span<Docket> dockets;
  Agenda agenda;
  Position now = 0;
  u64 recalled = 0;

  // Puts a quiet order on the agenda after all.
  void recall(const Offer& offer) { recalled += agenda.add(offer) ? 1U : 0U; }
};

// One side of a book, across all lanes, as it stands at the matcher's position. The lanes' queues are ahead
// of that: they hold orders that have yet to arrive, and orders whose cancels are still to be settled.
class Depth {
 public:
  Depth(Bench& bench, Side side);

  // On the lane's thread, once it has run ahead.
  void prepare(BookId book, size_t lane);
  // `prepared` are the lanes that have done so.
  void begin(BookId book, LaneSet prepared);
  void end();
  // The lane has settled, so all that was read of it is out of date.
  void forget(size_t lane);
  // Every quiet order that has yet to arrive is on the agenda.
  void all_recalled() { recalled_after_ = std::min(recalled_after_, bench_.now); }
  // An examined order has come to rest.
  void add(const Offer& offer);

  // The first order, if an opposite one with this limit would trade with it. Every quiet order that has yet
  // to arrive and would stand before that one is recalled, so none can cross an order that comes to rest.
  Offer* first_within(Ticks limit) {
    const u32 rank = rank_of(side_, limit);
    if (unread_.empty() && (heap_.empty() || heap_.front() >> 96U > rank)) return nullptr;
    return search(rank);
  }
  bool can_fill(const Terms& terms);

 private:
  struct Seen {
    Offer offer;  // with no handle, it stands for all of a lane's before the first is read
    u32 visit;    // of its lane, on which it was read
    bool leads;   // its lane's next takes its place
  };

  struct Reading {
    u32 visit;   // counts the times that the lane has settled
    u32 next;    // in its front
    bool begun;  // that front is of this visit
  };

  Offer* search(u32 limit);
  void read_lanes();
  bool is_there(Offer& offer);
  void pass_first(bool keep);
  void push(const Seen& seen, Priority priority);
  void replace_first(Priority key);
  Seen& seen(Priority key) { return seen_[static_cast<u32>(key) % (1U << free_priority_bits)]; }

  // The lanes read these, and the matcher writes them once a round.
  Bench& bench_;
  Side side_;
  std::vector<Front> fronts_;
  size_t ahead_ = 0;  // orders that each lane copies

  alignas(apart) BookId book_;
  LaneSet unread_;
  Position recalled_after_ = end_of_round;
  std::vector<Reading> readings_;
  std::vector<Priority> heap_;  // the least first, each with a place in `seen_`
  std::vector<Seen> seen_;
  std::vector<Priority> passed_;
};

}  // namespace sunbook
