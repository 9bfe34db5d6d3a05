// The trading rules written out as plainly as they can be, to check the fast engine against. It shares no
// logic with that engine, and most steps take time in proportion to the number of live orders.
#pragma once

#include "protocol/entry.hpp"
#include "reference/state.hpp"

namespace sunbook::reference {

// What one entry did.
struct Applied {
  std::vector<Event> events;
  std::optional<Outcome> outcome;  // of a transaction that used its nonce
  bool operator==(const Applied&) const = default;
};

class Engine {
 public:
  // The venue must outlive the engine.
  explicit Engine(const Venue& venue, GroupId group = first_group);

  // Adds a row of a sound state to a new engine. A row must come after those that it refers to, and orders in
  // priority.
  void restore(const Row& any);

  // Any bytes are safe. An entry that makes no sense does nothing.
  Applied apply(const Entry& entry);

  // The group's state, kind by kind in the order of `Row`. Orders come book by book, buys and then sells, in
  // priority.
  [[nodiscard]] std::vector<Row> rows() const { return state_.rows(); }

  // These are for chain mode.
  chain::Output take_output() { return std::exchange(state_.output, {}); }
  [[nodiscard]] SessionRow session_in_slot_of(SessionId id) const {
    const auto found = state_.sessions.find(id.value % state_.limits.sessions);
    return found != state_.sessions.end() ? found->second : SessionRow{};
  }
  // 0 unless the book has both.
  [[nodiscard]] u64 bid_plus_ask(BookId id) const {
    const Book& book = state_.books.at(id);
    return book.buys.empty() || book.sells.empty()
               ? 0
               : u64{book.buys.front().price.value} + book.sells.front().price.value;
  }

 private:
  std::optional<Outcome> apply_control(Time stamp, const Control& control);

  const Venue* venue_;
  GroupId group_;
  State state_;
};

}  // namespace sunbook::reference
