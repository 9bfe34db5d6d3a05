// The sequencer's blocks, and the consensus blocks that make them final.
#pragma once

#include "protocol/transaction.hpp"

namespace sunbook {

inline constexpr size_t max_block_size = size_t{1} << 20U;
inline constexpr size_t max_commit_size = size_t{8} << 20U;
inline constexpr size_t max_commit_transactions = 500;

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
  Signature signature{};  // zero for what a failover saves of a block that was never closed
};

struct Block {
  SignedHeader head;
  Bytes entries;
};

struct BlockRange {
  GroupId group;
  BlockHeight first;
  BlockHeight last;
  Hash last_header{};
  bool operator==(const BlockRange&) const = default;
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
  Hash parent{};
  std::vector<BlockRange> ranges;         // at most one for each group
  std::vector<Transaction> transactions;  // venue-wide; applied after the ranges
  std::optional<Failover> failover;       // takes effect last
};

struct FinalizeVote {
  static constexpr std::string_view context = "sunbook v1 finalize";
  Epoch epoch;
  u8 instance{};  // which run of consensus within the epoch
  Height height;
  Hash block{};
};

struct VoterSignature {
  NodeId voter;
  Signature signature{};
};

struct Decision {
  ConsensusBlock block;
  std::vector<VoterSignature> certificate;  // FinalizeVotes, by ascending voter
};

// One record of the stored log: a decision and the blocks that it makes final.
struct Commit {
  Decision decision;
  std::vector<Block> blocks;
};

}  // namespace sunbook
