#pragma once

#include "epoch/go.hpp"
#include "replication/annexer.hpp"
#include "replication/registrar.hpp"
#include "replication/warden.hpp"

namespace sunbook {

// What a voter proposes when it leads, and whether it accepts what another proposes.
//
// Each group has its own part in a block, and waits for no other, except that all must end a window at once.
// So that a failed sequencer cannot keep the other groups from opening, the voters open its group themselves.
class Proposals {
 public:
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
    Pending pending;  // that lead to the parent
  };

  Proposals(const PeerContext& context, std::deque<Warden>& wardens, ChainFetcher& fetcher,
            const Registrar& registrar)
      : context_(context),
        venue_(context.venue),
        wardens_(wardens),
        fetcher_(fetcher),
        registrar_(registrar) {
    if (context.tribunal != nullptr) annexer_.emplace(context, fetcher);
  }

  // A venue-wide transaction, for a block after the final one with this nonce.
  void add(const Transaction& transaction, u64 final_nonce);

  void add(const SignedReady& ready);
  // Until then no block that ends the window is proposed or supported.
  void arm(const Threshold& threshold) { threshold_ = threshold; }
  [[nodiscard]] bool armed() const { return threshold_.has_value(); }

  [[nodiscard]] bool has_work(const Slot& slot) const;
  std::optional<ConsensusBlock> build(const Slot& slot, bool even_empty);
  // `blocks` gets those of a valid proposal.
  Verdict verify(const Slot& slot, const ConsensusBlock& block, NodeId leader, Chain& blocks);

  [[nodiscard]] const std::optional<Annexer>& annexer() const { return annexer_; }

 private:
  // One group's place in a new block.
  struct Place {
    const Slot& slot;
    const GroupTip& parent;
    Warden& warden;
    bool may_open;
  };

  [[nodiscard]] Place place_of(const Slot& slot, const GroupTip& parent, bool may_open) const {
    return {.slot = slot, .parent = parent, .warden = wardens_[parent.group.value], .may_open = may_open};
  }
  [[nodiscard]] bool is_due(const Place& place, const BlockHeader& header) const;
  [[nodiscard]] const BlockReceiver::Held* next_block(const Place& place) const;
  [[nodiscard]] bool offers_opening(const Slot& slot, const GroupTip& parent) const;
  [[nodiscard]] bool may_open(const Slot& slot) const;
  [[nodiscard]] bool must_open(const Place& place) const;
  [[nodiscard]] bool has_cause_to_fail_over(const Place& place) const;
  std::optional<BlockRange> next_range(const Place& place);
  bool add_part(const Place& place, ConsensusBlock& block);
  std::optional<ConsensusBlock> with_parts(const Slot& slot, bool opens, bool may_wait);
  std::optional<ConsensusBlock> without_failovers(const Slot& slot);
  [[nodiscard]] Verdict check_opening(const ConsensusBlock& block) const;
  Verdict gather_saved(const Place& place, const ConsensusBlock& block, NodeId leader, Chain& blocks);
  Verdict gather(const Place& place, const ConsensusBlock& block, NodeId leader, Chain& blocks);
  [[nodiscard]] bool transactions_hold(const Tip& parent, const ConsensusBlock& block) const;

  const PeerContext& context_;
  const Venue& venue_;
  std::deque<Warden>& wardens_;  // by group
  ChainFetcher& fetcher_;
  const Registrar& registrar_;
  std::map<u64, Transaction> transactions_;  // checked, by nonce
  ReadyBook readies_{venue_};
  std::optional<Threshold> threshold_;
  std::optional<Annexer> annexer_;  // in chain mode
  std::map<GroupId, Chain> saved_;  // by the failovers of the block that is being built
  Hash built_{};                    // whose signatures need no second check
};

}  // namespace sunbook
