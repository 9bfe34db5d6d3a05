// The rules by which a log may grow.
#pragma once

#include "protocol/block.hpp"

namespace sunbook {

// The end of a log: all that is needed to check what comes next. The default is an empty log's.
struct Tip {
  Height height;
  Hash decision{};
  u64 venue_nonce{};  // of the last venue-wide transaction
  Failover term;      // who sequences now; tenure 0 is nobody
  BlockHeight block;
  Hash header{};
  Time time;

  // These take what has been checked. A commit's blocks come before its decision.
  void advance(const Venue& venue, const BlockHeader& next);
  void advance(const Venue& venue, const ConsensusBlock& next);
  void advance(const Venue& venue, const Commit& next);

  // The header of the block that would come next.
  [[nodiscard]] BlockHeader next_header(ByteView entries, Time closed_at) const;
};

// The longest run of whole entries whose stamps rise from after `after`, and the last of those stamps.
std::pair<ByteView, Time> ordered_prefix(ByteView entries, Time after);

Result<> check_block(const Venue& venue, const Tip& tip, const SignedHeader& head, ByteView entries);
Result<> check_decision(const Venue& venue, const Tip& tip, const Decision& decision);
Result<> check_commit(const Venue& venue, const Tip& tip, const Commit& commit);

// What a decision must say of these blocks.
std::vector<BlockRange> ranges_of(const Venue& venue, std::span<const Block> blocks);

}  // namespace sunbook
