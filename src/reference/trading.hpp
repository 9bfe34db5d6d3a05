// What packets and auctions do to the books.
#pragma once

#include "reference/state.hpp"

namespace sunbook::reference {

// Each does nothing unless its entry's condition holds.
void apply_packet(State& state, Time stamp, ByteView payload);
void uncross(State& state, Time stamp, BookId id);
void roll_date(State& state, Time stamp, Date date);

}  // namespace sunbook::reference
