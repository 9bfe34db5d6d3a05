// The rules by which a log may grow.
#pragma once

#include "replica/block_rules.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// The log's time once the block's ranges are in it.
Time time_after(const Tip& tip, const ConsensusBlock& block);

// Whether a consensus block can follow the tip, leaving its signatures aside. An opening must also be
// compared with the sealed log.
Result<> check_shape(const Venue& venue, const Tip& tip, const ConsensusBlock& block);
// Whether a window's blocks are sound, and are just those that the last of the reassignments carries over.
bool is_carried(const Venue& venue, const Tip& tip, std::span<const Attested<Reassignment>> reassignments,
                const Chain& blocks);
// Those of the sequencers, the reports, the readies and a named root.
Result<> check_sources(const Venue& venue, const Tip& tip, const ConsensusBlock& block);
bool is_venue_transaction(const Venue& venue, const Transaction& transaction, u64 last_nonce);

// Whether the certificates lead on from a sealed tip. Only a replay can check the state root.
Result<> check_passage(const Venue& venue, const Tip& sealed, const Passage& passage);
// The part of that which needs no more than the Go.
Result<> check_reassignments(const Venue& venue, const Tip& tip,
                             std::span<const Attested<Reassignment>> reassignments);

// All that a node needs before it takes a commit from a peer. The quorum answers for the other signatures.
Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit);
// The same for commits that follow each other in the tip's epoch, at the cost of one certificate. The others
// are replaced with that one.
Result<> check_run(const Venue& venue, Tip tip, std::span<Commit> run);
// All of `check_commit`, and every other signature too.
Result<> audit_commit(const Venue& venue, const Tip& tip, const Commit& commit);

}  // namespace sunbook
