#pragma once

#include "replication/block_receiver.hpp"
#include "replication/chain_fetcher.hpp"
#include "replication/salvage.hpp"

namespace sunbook {

// A voter's part in one group's failover: its own report, the others', and the nodes that are ready to take
// over.
//
// An attempt is one round of consensus. A voter signs at most one report for it, and supports a failover only
// while it stays stopped for it, so the report of an earlier round's false alarm can never cut the log short.
class FailoverDesk {
 public:
  struct Plan {
    std::vector<SignedReport> reports;
    Chain blocks;
    // Missing if the blocks end in a seal, are only the first to be saved, or open a group that has no one
    // ready.
    std::optional<Failover> failover;
  };

  FailoverDesk(const PeerContext& context, Roster roster, BlockPool& pool, ChainFetcher& fetcher)
      : context_(context), roster_(std::move(roster)), pool_(pool), fetcher_(fetcher) {}

  // These take what is of this epoch and group, and from its crew.
  void receive(NodeId from, const SignedReport& report);
  void hear(NodeId from, const std::optional<Claim>& claim, Time now);
  // Whether the tenure's own node has said that the process which it names is gone.
  [[nodiscard]] bool resigned(const Failover& term) const;

  // Reports what the receiver holds of the blocks up to time `latest`. True if that is a new report.
  bool stop(const BlockReceiver& receiver, GroupTip final_tip, u64 attempt, Time latest, Time now);
  void resume() { stopped_ = false; }
  [[nodiscard]] bool stopped_for(Tenure tenure, u64 attempt) const;
  // It has reported for this attempt, and has since heard the sequencer again.
  [[nodiscard]] bool has_withdrawn(Tenure tenure, u64 attempt) const;
  // Whether a leader should hold its proposal back, since this round's reports may still be on their way.
  [[nodiscard]] bool is_gathering(Tenure tenure, u64 attempt, Time now) const;
  // It has stopped for this attempt, and has waited in vain for a quorum to.
  [[nodiscard]] bool is_alone(Tenure tenure, u64 attempt, Time now) const;
  Time tick(Time now);

  [[nodiscard]] bool has_quorum(Tenure tenure, u64 attempt) const;
  [[nodiscard]] std::optional<Failover> successor(const Failover& term, Time now) const;

  // In chain mode: whether the rota, or another node's claim, speaks against that successor.
  [[nodiscard]] bool is_out_of_turn(const Failover& named, const Failover& term, Time now) const;
  // For the leader. It waits a moment for the last reports. With `must_open` the plan ends the window.
  std::optional<Plan> plan(const GroupTip& parent, u64 attempt, bool must_open, Time now);
  // Whether a successor would come too late to trade, so that the voters should seal the epoch instead.
  static bool must_seal(const GroupTip& parent, Time now) { return now + seal_guard >= parent.seal_time; }
  // What those reports save, once their blocks are here.
  std::optional<Salvage> follow(const GroupTip& parent, std::span<const SignedReport> reports, NodeId source,
                                Time now);

 private:
  struct Filed {
    SignedReport report;
    bool checked;
  };

  // The lowest is asked first. Nothing for one that may not sequence.
  [[nodiscard]] std::optional<u32> rank(NodeId node, const Failover& term) const;
  std::optional<Chain> holding(const GroupTip& parent, const Report& report, NodeId source, Time now);

  const PeerContext& context_;
  Roster roster_;
  BlockPool& pool_;
  ChainFetcher& fetcher_;
  std::map<NodeId, Filed> reports_;  // each voter's latest
  std::map<NodeId, std::pair<Claim, Time>> claims_;
  std::map<NodeId, Tenure> claimed_;  // the highest, since a node cannot take back that it has resigned
  bool stopped_ = false;
  Chain reported_;  // kept for whoever needs to download it
  Time gathers_until_;
  Time repeat_at_ = never;
  std::pair<u64, Time> plan_at_;  // for an attempt
};

}  // namespace sunbook
