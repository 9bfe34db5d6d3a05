// The rules by which a log may grow.
#pragma once

#include "consensus/consensus.hpp"

namespace sunbook {

// The end of a log: all that is needed to check what comes next. The default is an empty log's.
struct Tip {
  Height height;
  u64 round{};
  Hash decision{};
  u64 venue_nonce{};  // of the last venue-wide transaction
  Failover term;      // who sequences now; tenure 0 is nobody
  BlockHeight block;
  Hash header{};
  Time time;

  // These take what has been checked.
  void advance(const Venue& venue, const BlockHeader& next);
  void advance(const Venue& venue, const ConsensusBlock& next);

  [[nodiscard]] Anchor anchor() const { return {.height = height, .round = round, .id = decision}; }
  // The header of the block that would come next.
  [[nodiscard]] BlockHeader next_header(ByteView entries, Time closed_at) const;
  // The next block, made of the whole entries that these bytes begin with, as if it had been closed at the
  // last one's stamp. Nothing if there is no such entry.
  [[nodiscard]] std::optional<Block> cut_block(ByteView bytes) const;
};

// Whether the entries are well formed, and those that the header commits to.
Result<> check_entries(const Block& block);
// For a block whose entries were checked.
Result<> check_link(const Tip& tip, const Block& block);
// For blocks whose entries were checked: whether they follow the tip, and are those that `decided` names.
Result<> check_chain(const Venue& venue, const Tip& tip, const ConsensusBlock& decided, const Chain& chain);

// Whether a consensus block can follow the tip, leaving its signatures aside.
Result<> check_shape(const Venue& venue, const Tip& tip, const ConsensusBlock& block);
// Those of the sequencer and the reports.
Result<> check_sources(const Venue& venue, const Tip& tip, const ConsensusBlock& block);
bool is_venue_transaction(const Venue& venue, const Transaction& transaction, u64 last_nonce);

// All that a node needs before it takes a commit from a peer. The quorum answers for the other signatures.
Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit);
// The same, and every other signature too.
Result<> audit_commit(const Venue& venue, const Tip& tip, const Commit& commit);

}  // namespace sunbook
