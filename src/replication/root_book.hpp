#pragma once

#include <deque>
#include <map>

#include "replica/checkpoint.hpp"

namespace sunbook {

// Compares this node's checkpoints with those that the voters sign.
class RootBook {
 public:
  RootBook(const Venue& venue, Drops& drops) : venue_(venue), drops_(drops) {}

  // Both return a checkpoint of this node's that a quorum has now signed. They throw Failure if a quorum has
  // signed another for its height.
  std::optional<CertifiedCheckpoint> add_own(const Checkpoint& checkpoint);
  std::optional<CertifiedCheckpoint> add_vote(NodeId voter, const RootVote& vote);

  [[nodiscard]] Height certified() const { return certified_; }
  // Whether that voter's latest vote for a height that this node has reached is for another checkpoint.
  [[nodiscard]] bool differs(NodeId voter) const;

 private:
  std::optional<CertifiedCheckpoint> settle(Height height);

  const Venue& venue_;

  Drops& drops_;
  std::map<Height, Checkpoint> own_;
  std::map<NodeId, std::map<Height, RootVote>> votes_;
  Height certified_;
};

}  // namespace sunbook
