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
  // A voter's latest decision, whose certificate is not checked yet.
  struct Hearsay {
    Decision decision;
    Hash digest{};
    Time check_at;
  };

  void take(NodeId from, const Decision& decision, Time now);
  [[nodiscard]] bool is_wanted(const ConsensusBlock& block) const;
  void check(NodeId from, const Decision& decision, Time now);
  void accept(NodeId from, const Decision& decision, Time now);
  Time check_hearsay(Time now);
  [[nodiscard]] std::optional<Chain> blocks_for(const ConsensusBlock& decided) const;
  [[nodiscard]] std::optional<Chain> blocks_for(const BlockRange& range, bool reported) const;
  void rebase();

  std::map<NodeId, Hearsay> hearsay_;
  std::array<Time, max_nodes> muted_until_{};  // for a forged certificate
  std::map<u64, Decision> decisions_;          // by round; checked, and waiting for their blocks
};

}  // namespace sunbook
