#pragma once

#include "sim/handoff_checker.hpp"
#include "sim/oracle.hpp"
#include "sim/vote_checker.hpp"

namespace sunbook::sim {

// Looks at each honest node after every step, at all that it sends, and at all that it writes to its log.
// It throws Violation.
class Inspector {
 public:
  explicit Inspector(World& world) : world_(world), oracle_(world), votes_(world.venue) {}

  void watch(Host& host);
  void watch(Trader& trader);

  [[nodiscard]] const Oracle& oracle() const { return oracle_; }
  [[nodiscard]] const HandoffChecker& handoffs() const { return handoffs_; }
  [[nodiscard]] bool has_accused(NodeId node) const { return accused_.contains(node); }
  [[nodiscard]] u64 snapshots_installed() const { return snapshots_; }
  [[nodiscard]] u64 gate_halts() const { return halts_; }

 private:
  struct Seen {
    Height log;
    Height state;
    Height root;
    Epoch epoch;
    Time report_at;
  };

  void after_step(Host& host, Seen& seen);
  void read_report(Host& host);
  void see_sent(const Host& host, const Packet& packet);
  void check_gate(const BlockHeader& header);

  World& world_;
  Oracle oracle_;
  VoteChecker votes_;
  HandoffChecker handoffs_{world_, oracle_};
  std::map<std::tuple<GroupId, Epoch, Tenure, BlockHeight>, Time> closed_;
  std::set<NodeId> accused_;
  u64 snapshots_ = 0;
  u64 halts_ = 0;
};

}  // namespace sunbook::sim
