#pragma once

#include "sim/host.hpp"
#include "sim/speech.hpp"

namespace sunbook::sim {

// Reads the votes of honest voters off the wire. None may contradict an earlier one, whatever has
// happened to its voter's disk, and each must be synced, with the data that it is for, before it leaves.
class VoteChecker {
 public:
  explicit VoteChecker(const Venue& venue) : venue_(venue) {}

  // Throws Violation.
  void see(const Host& sender, const ConsensusMessage& message);

 private:
  void see_vote(const Host& sender, const Speech& speech);

  const Venue& venue_;
  std::map<std::pair<NodeId, u64>, std::vector<Voice>> votes_;  // by round
  std::map<Hash, std::vector<BlockRange>> ranges_;              // by proposal
  Bytes last_seen_;
};

}  // namespace sunbook::sim
