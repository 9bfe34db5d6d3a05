#pragma once

#include "consensus/sumeragi/pacemaker.hpp"
#include "consensus/sumeragi/topology.hpp"

namespace sunbook::sumeragi {

// Takes this voter's latest vote to the collectors: to the first k, then to r of them, and then to everyone.
// Those that have gone silent are passed over.
class Outbound {
 public:
  Outbound(const ConsensusSetup& setup, ConsensusHost& host, const Pacemaker& pacemaker)
      : setup_(setup), host_(host), pacemaker_(pacemaker) {}

  // The topology is that of the vote's round.
  void begin(const Vote& vote, Bytes message, const Topology& topology, Time now);
  // A certificate has come, which may be the one that the vote was for.
  void settle(const Vote& certified, Time now);
  void stop() { next_ = never; }
  Time tick(Time now);

  // Whether the others may be waiting for this voter's certificate.
  [[nodiscard]] bool is_collector(const Topology& topology, Time now) const;
  [[nodiscard]] size_t targeted() const { return sent_; }

 private:
  [[nodiscard]] std::vector<NodeId> in_turn(const Topology& topology, Time now) const;
  [[nodiscard]] size_t at_first(bool strained) const;
  void send_up_to(size_t count);

  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  const Pacemaker& pacemaker_;
  Vote vote_;
  Bytes message_;
  std::vector<NodeId> order_;
  size_t sent_ = 0;
  Time next_ = never;
  Time widened_ = never;
};

}  // namespace sunbook::sumeragi
