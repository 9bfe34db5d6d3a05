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

 private:
  std::optional<Outcome> apply_control(Time stamp, const Control& control);

  const Venue* venue_;
  GroupId group_;
  State state_;
};

}  // namespace sunbook::reference
