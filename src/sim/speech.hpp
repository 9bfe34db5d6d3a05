// What voters say to each other, in the words that both engines share.
#pragma once

#include "consensus/simplex/messages.hpp"
#include "consensus/sumeragi/messages.hpp"
#include "protocol/peer.hpp"

namespace sunbook::sim {

// Notarize or prepare, nullify or new view, and finalize or commit.
SUNBOOK_ENUM(Say, support, give_up, confirm)

struct Voice {
  Epoch epoch;
  Say say{};
  u64 round{};  // that it is cast in
  Height height;
  Hash block{};
  Hash root{};
  bool operator==(const Voice&) const = default;
};

struct Speech {
  Bytes bytes;
  bool is_sumeragi = false;
  std::optional<ConsensusBlock> block;  // of a proposal
  u64 round{};                          // in which that is proposed
  std::optional<Voice> vote;
  Bytes signature;  // the vote's
};

// Nothing unless it is a well-formed message of either engine.
std::optional<Speech> overhear(const PeerMessage& message);

Speech cast(const Venue& venue, const NodeKeys& keys, const Voice& voice, bool is_sumeragi);
// Another block in the place of that proposal's.
Speech swap_block(const Venue& venue, const NodeKeys& keys, const Speech& proposal,
                  const ConsensusBlock& block);

}  // namespace sunbook::sim
