// Writes a valid log without a sequencer or voters.
#pragma once

#include "peer/membership.hpp"
#include "protocol/entry.hpp"
#include "replica/commit_rules.hpp"
#include "replica/replica.hpp"
#include "sim/keys.hpp"

namespace sunbook::test {

using sim::key_of;
using sim::keys_of;
using sim::start_time;

// Node 0 is the sequencer, and four voters follow it.
Venue small_venue(const Limits& limits);
Membership member(const Venue& venue, NodeId node);

template <class T>
std::vector<VoterSignature> quorum_for(const Venue& venue, const T& value) {
  std::vector<VoterSignature> signatures;
  for (u8 voter = 1; voter <= 3; ++voter)
    signatures.push_back({.voter = {voter}, .signature = venue.sign(keys_of({voter}).signing, value)});
  return signatures;
}

void add_entry(Bytes& entries, const Entry& entry);
// The next block, of as many of the entries as are in order.
BlockPtr block_after(const GroupTip& tip, ByteView entries);

// With finalize votes for the block, or for the last of its descendants.
void certify(const Venue& venue, Decision& decision, const std::vector<Hash>& descendants = {});
// `content` gives the transactions and the failover.
Commit commit_after(const Venue& venue, const Tip& tip, Chain blocks, ConsensusBlock content = {});
Bytes certified_snapshot(const Venue& venue, Replica& replica);

}  // namespace sunbook::test
