#pragma once

#include "replication/keeper.hpp"

namespace sunbook {

// The voter of a venue that has only one, whose own vote is a quorum.
class Voter final : public Keeper {
 public:
  using Keeper::Keeper;

  // Throws Failure on learning that this node has lost part of the final log.
  void receive(NodeId from, const PeerMessage& message) override;
  std::optional<Commit> next_commit(Time now) override;
  void stored(const Commit& commit) override;
  Time tick(Time now) override;
  [[nodiscard]] bool log_trusted() const override { return log_confirmed_; }

 private:
  void consider(const Transaction& transaction);

  std::vector<Transaction> transactions_;
  std::optional<Failover> failover_;
  bool log_confirmed_ = false;
  Time started_at_ = tip_.time;
};

// Answers a fetch from a commit's encoding, which is empty if the log no longer has it.
void send_pieces(PeerSender& peers, NodeId to, const Fetch& fetch, ByteView commit);

}  // namespace sunbook
