// What packets and auctions do to the books.
#pragma once

#include "protocol/entry.hpp"
#include "reference/state.hpp"

namespace sunbook::reference {

// Each does nothing unless its entry's condition holds.
void apply_packet(State& state, const Entry& entry);
void begin_window(State& state);
void uncross(State& state, Time stamp, BookId id);
void roll_date(State& state, Time stamp, Date date);

}  // namespace sunbook::reference
