#pragma once

#include "replication/keeper.hpp"

namespace sunbook {

// Keeps the final log without voting: on a sequencer's node or a standby.
class Follower final : public Keeper {
 public:
  using Keeper::Keeper;

  void receive(NodeId from, const PeerMessage& message, Time now) override;
  Time tick(Time now) override;

 private:
  void take(NodeId from, const Decision& decision, Time now);
  [[nodiscard]] std::optional<Chain> blocks_for(const ConsensusBlock& decided) const;
  [[nodiscard]] std::optional<Chain> blocks_for(const BlockRange& range, bool reported) const;
  void rebase();

  std::map<u64, Decision> decisions_;  // by round; checked, and waiting for their blocks
};

}  // namespace sunbook
