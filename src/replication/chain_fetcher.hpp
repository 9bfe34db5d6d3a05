#pragma once

#include <deque>

#include "peer/transfer.hpp"
#include "replica/tip.hpp"
#include "replication/block_pool.hpp"

namespace sunbook {

// Gets a voter the unfinal blocks that did not reach it from the sequencer, from the other voters.
class ChainFetcher {
 public:
  ChainFetcher(const PeerContext& context, BlockPool& pool, std::vector<NodeId> voters, u64 seed)
      : context_(context), pool_(pool), voters_(std::move(voters)), requests_(seed) {}

  // The blocks, if the pool has them all. If not, they are downloaded after `delay`, from `source` first, for
  // as long as they are asked for.
  std::optional<Chain> get(const BlocksUpTo& wanted, NodeId source, Duration delay, Time now);

  void receive(NodeId from, const Piece& piece, Time now);
  Time tick(Time now);
  // Lets go of what is no longer above the final log.
  void rebase(const Tip& final_tip);

 private:
  struct Want {
    BlocksUpTo blocks;
    NodeId source;
    Time start_at;
    Time asked_for;
    std::optional<Download> download;
  };

  // A limit for each source, so that a liar's blocks can push out only its own.
  struct Shelf {
    std::deque<BlockPtr> blocks;
    size_t bytes = 0;
  };

  Time advance(Want& want, Time now);
  bool shelve(NodeId source, BlocksUpTo wanted, ByteView bytes);
  [[nodiscard]] size_t groups() const { return context_.venue.genesis().group_count; }
  [[nodiscard]] NodeId voter_after(NodeId voter) const;

  const PeerContext& context_;
  BlockPool& pool_;
  std::vector<NodeId> voters_;
  u64 requests_;
  std::map<Hash, Want> wants_;
  std::map<NodeId, Shelf> shelves_;
};

// The answer to such a download: as much of the top of it as the pool has, and as fits.
Bytes encode_blocks(const BlockPool& pool, const BlocksUpTo& wanted);

}  // namespace sunbook
