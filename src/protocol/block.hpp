// The sequencer's blocks, and the consensus blocks that make them final.
#pragma once

#include "protocol/transaction.hpp"

namespace sunbook {

inline constexpr size_t max_block_size = size_t{1} << 20U;
inline constexpr size_t max_range_size = size_t{6} << 20U;  // of the encoded blocks of one commit
inline constexpr size_t max_commit_transactions = 128;

struct BlockHeader {
  static constexpr std::string_view context = "sunbook v1 block header";
  GroupId group;
  Epoch epoch;
  Tenure tenure;
  BlockHeight height;
  Time time;  // no entry is stamped later, and every entry of the next block is
  u32 size{};
  Hash previous{};
  Hash entries_root{};
};

struct SignedHeader {
  BlockHeader header;
  Signature signature{};
};

struct Block {
  BlockHeader header;
  Bytes entries;
};

using BlockPtr = std::shared_ptr<const Block>;
using Chain = std::vector<BlockPtr>;  // by ascending height

// Each header holds the hash of the one before, so the last one's signature covers them all.
struct BlockRange {
  BlockHeight first;
  SignedHeader last;  // the signature is zero where reports vouch for the blocks instead
};

// What a voter holds of a tenure that it has given up on.
struct Report {
  static constexpr std::string_view context = "sunbook v1 report";
  GroupId group;
  Tenure tenure;
  u64 attempt{};  // the round of consensus for which alone it counts
  // Its last block. Whole entries that no header has closed count as one, whose time is their last stamp.
  BlockHeight height;
  Hash header{};
};

struct SignedReport {
  NodeId voter;
  Report report;
  Signature signature{};
};

// Ends a tenure and names who runs the next. `run` is a random number that a sequencer draws when it starts,
// so that no later process can take the tenure for its own and sign a second history.
struct Failover {
  GroupId group;
  Tenure tenure;
  NodeId sequencer;
  u64 run{};
};

struct ConsensusBlock {
  static constexpr std::string_view context = "sunbook v1 consensus block";
  Epoch epoch;
  Height height;
  u64 round{};  // set by the consensus engine; it rises along the chain
  Hash parent{};
  std::vector<BlockRange> ranges;         // at most one for each group
  std::vector<Transaction> transactions;  // venue-wide; applied after the ranges
  std::vector<SignedReport> reports;      // none, or a quorum by ascending voter
  std::optional<Failover> failover;       // takes effect last

  [[nodiscard]] bool empty() const { return ranges.empty() && transactions.empty() && !failover; }
};

// A consensus block's id is the digest of this, so that one hash proves a step from a block to its child.
struct BlockLink {
  static constexpr std::string_view context = "sunbook v1 block link";
  Hash parent{};
  Hash content{};
};

inline Hash id_of(const Venue& venue, const ConsensusBlock& block) {
  return venue.digest(BlockLink{.parent = block.parent, .content = venue.digest(block)});
}

struct Decision {
  ConsensusBlock block;
  Bytes certificate;  // in the consensus engine's own format
};

// One record of the stored log: a decision and the blocks that it makes final.
struct Commit {
  Decision decision;
  Chain blocks;
};

using CommitPtr = std::shared_ptr<const Commit>;

// Two headers that a sequencer signed for one height of one tenure.
struct Equivocation {
  SignedHeader first;
  SignedHeader second;
};

}  // namespace sunbook
