#pragma once

#include "replication/voter.hpp"

namespace sunbook {

// A node's part in the certificate of one epoch, from its Go until the next one opens. An old voter signs the
// record. Everyone gathers the signatures, checks them against its own replay, and passes them on.
class HandoffDesk {
 public:
  // `tip` has the Go, and `memory` is null unless the node is a voter.
  HandoffDesk(const PeerContext& context, const Tip& tip, VoterMemory* memory, Accusations& accusations);

  void receive(const Handoff& handoff);
  // What this node's replay gives at the seal.
  void replayed(const Tip& sealed, const Hash& state_root);
  // Throws Failure if a quorum has signed another record than this node's.
  Time tick(Time now);

  // Once it has passed every check.
  [[nodiscard]] const std::optional<Handoff>& certificate() const { return certificate_; }

 private:
  struct Signed {
    HandoffRecord record;
    Signature signature{};
  };

  void add(NodeId voter, const Signed& one);
  [[nodiscard]] Handoff signatures_on(const HandoffRecord& record) const;
  [[nodiscard]] std::optional<Handoff> quorum() const;
  [[nodiscard]] std::vector<NodeId> audience() const;

  const PeerContext& context_;
  Roster roster_;
  Crew next_;
  u64 next_round_;
  VoterMemory* memory_;
  Accusations& accusations_;
  std::map<NodeId, Signed> signed_;  // each voter's first
  std::optional<HandoffRecord> own_;
  std::optional<Handoff> whole_;  // a quorum's, whether or not this node has come that far
  std::optional<Handoff> certificate_;
  bool news_ = false;
  Time repeat_at_;
  Duration pause_;
};

}  // namespace sunbook
