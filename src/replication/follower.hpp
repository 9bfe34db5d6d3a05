#pragma once

#include "replication/keeper.hpp"

namespace sunbook {

// Keeps the final log on a sequencer's node, and claims a tenure for it.
class Follower final : public Keeper {
 public:
  // `run` is drawn at random when the process starts.
  Follower(const Membership& membership, const Tip& tip, const Timing& timing, PeerSender& peers, u64 run)
      : Keeper(membership, tip, timing, peers), run_(run) {}

  // Throws Failure on learning that the voter no longer has what this node needs.
  void receive(NodeId from, const PeerMessage& message) override;
  std::optional<Commit> next_commit(Time now) override;
  Time tick(Time now) override;

 private:
  void accept(const Decision& decision);
  void accept(const Piece& piece);
  void accept(Commit commit);

  u64 run_;
  std::deque<Commit> ready_;
  Bytes partial_;      // of the next commit
  size_t asked_to_{};  // where the answer to the last fetch will end
  Time next_fetch_;
};

}  // namespace sunbook
