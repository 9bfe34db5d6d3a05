#pragma once

#include <expected>
#include "chain/state.hpp"

namespace sunbook::chain {

// Whom the evidence convicts, of what and in which epoch, or why it does not.
std::expected<Charge, Reason> weigh(const Venue& venue, const State& state, const Evidence& evidence);

template <Offence Kind>
bool is_signed(const Venue& venue, const HeaderPair<Kind>& pair) {
  return venue.signed_by(pair.sequencer, pair.first.header, pair.first.signature) &&
         venue.signed_by(pair.sequencer, pair.second.header, pair.second.signature);
}

// Whether the voters of a block had to know the session, and so to judge its packets.
bool was_judged(const Session& session, const ConsensusBlock& block, Phase phase);
// Of a packet with that stamp, in an epoch that began at that time.
inline u32 interval_of(const Genesis& genesis, Phase phase, Time began, Time stamp) {
  return phase == Phase::window ? 1 : interval_at(stamp - began, chain_length(genesis));
}
// Whether a list is at odds with one packet's tag. A session's later packets need no entry of their own.
inline bool is_misjudged(bool good, Time stamp, Time excluded_from) {
  return good ? excluded_from == stamp : excluded_from > stamp;
}

}  // namespace sunbook::chain
