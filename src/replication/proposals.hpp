#pragma once

#include "replication/failover_desk.hpp"

namespace sunbook {

// What a voter proposes when it leads, and whether it accepts what another proposes.
class Proposals {
 public:
  struct Sources {
    BlockReceiver& receiver;
    ChainFetcher& fetcher;
    FailoverDesk& failovers;
  };

  // The place of a new block.
  struct Slot {
    Tip parent;
    u64 round{};
    Time latest;  // blocks from later than this wait for their time
    Time now;
  };

  Proposals(const PeerContext& context, const Sources& sources)
      : context_(context), venue_(context.venue), sources_(sources) {}

  // A venue-wide transaction, for a block after the final one with this nonce.
  void add(const Transaction& transaction, u64 final_nonce);

  [[nodiscard]] bool has_work(const Slot& slot) const;
  std::optional<ConsensusBlock> build(const Slot& slot, bool even_empty);
  // `blocks` gets those of a valid proposal.
  Verdict verify(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);

 private:
  [[nodiscard]] const BlockReceiver::Held* next_block(const Slot& slot) const;
  std::optional<BlockRange> next_range(const Slot& slot);
  Verdict gather(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);
  [[nodiscard]] bool transactions_hold(const Tip& parent, const ConsensusBlock& block) const;

  const PeerContext& context_;
  const Venue& venue_;
  Sources sources_;
  std::map<u64, Transaction> transactions_;  // checked, by nonce
  Hash built_{};                             // whose signatures need no second check
};

}  // namespace sunbook
