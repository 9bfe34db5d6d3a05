#pragma once

#include "epoch/go.hpp"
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

  // What an armed voter knows of the sealed log.
  struct Threshold {
    Height height;
    Hash log_hash{};
    u64 venue_nonce{};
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

  void add(const SignedReady& ready);
  // Until then no block that ends the window is proposed or supported.
  void arm(const Threshold& threshold) { threshold_ = threshold; }
  [[nodiscard]] bool armed() const { return threshold_.has_value(); }

  // Whether the block could follow the parent now.
  [[nodiscard]] bool is_due(const Slot& slot, const BlockHeader& header) const;
  [[nodiscard]] bool has_work(const Slot& slot) const;
  std::optional<ConsensusBlock> build(const Slot& slot, bool even_empty);
  // `blocks` gets those of a valid proposal.
  Verdict verify(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);

 private:
  [[nodiscard]] const BlockReceiver::Held* next_block(const Slot& slot) const;
  std::optional<BlockRange> next_range(const Slot& slot);
  [[nodiscard]] Verdict check_opening(const ConsensusBlock& block) const;
  Verdict gather_saved(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);
  Verdict gather(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);
  [[nodiscard]] bool transactions_hold(const Tip& parent, const ConsensusBlock& block) const;

  const PeerContext& context_;
  const Venue& venue_;
  Sources sources_;
  std::map<u64, Transaction> transactions_;  // checked, by nonce
  ReadyBook readies_{venue_};
  std::optional<Threshold> threshold_;
  Hash built_{};  // whose signatures need no second check
};

}  // namespace sunbook
