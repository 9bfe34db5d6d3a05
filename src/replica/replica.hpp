#pragma once

#include "epoch/lineage.hpp"
#include "replica/chain_replica.hpp"
#include "replica/checkpoint.hpp"
#include "replica/group_replica.hpp"
#include "replica/receipts.hpp"

namespace sunbook {

// A handoff, as this node's own replay found it. Not part of the state.
struct HandoffSummary {
  HandoffRecord record;
  Epoch opened;  // later than the record's next epoch after a reassignment
  HomeId home;
  Duration window;  // from the boundary to the last opening's stamp
  u64 queued{};     // messages
  std::vector<AuctionResult> auctions;
};

// The final state: what replaying the final log gives.
class Replica {
 public:
  Replica(const Venue& venue, const ReplicaOptions& options);

  // The commit must be the next, and checked. Throws Failure for an opening that this state does not lead to.
  void apply(const Commit& commit, const BlockWatcher& watcher = {});

  // These cost about half a microsecond for each row that has changed since the last call.
  Hash state_root();
  Checkpoint checkpoint();
  void fold();

  // A snapshot is a CertifiedCheckpoint, followed by this.
  [[nodiscard]] Bytes snapshot_body() const;
  // Only for a new replica, which must be thrown away after a refusal. Any bytes are safe: they are refused
  // unless they reproduce a checkpoint that a quorum signed. The venue is not told of its nodes.
  Result<> restore(ByteView snapshot);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const GroupReplica& of(GroupId group) const { return groups_[group.value]; }
  [[nodiscard]] const Directory& directory() const { return directory_; }

  [[nodiscard]] const Receipts& receipts() const { return receipts_; }
  [[nodiscard]] const Lineage& lineage() const { return lineage_; }
  // Null outside chain mode.
  [[nodiscard]] ChainReplica* chain() { return chain_.get(); }
  [[nodiscard]] const ChainReplica* chain() const { return chain_.get(); }
  // The latest few since this process began to replay, oldest first.
  [[nodiscard]] const std::deque<HandoffSummary>& handoffs() const { return handoffs_; }

 private:
  void cross(const Commit& opening);
  Result<> restore_directory(Reader& reader);

  const Venue& venue_;

  Witness* witness_;
  Tip tip_;
  std::deque<GroupReplica> groups_;
  Directory directory_;
  StateRoot directory_root_;
  std::unique_ptr<ChainReplica> chain_;
  Receipts receipts_;

  Lineage lineage_{venue_};
  std::deque<HandoffSummary> handoffs_;
};

// Throws Failure if they differ: the quorum is right, so this node is not.
void check_own_record(const HandoffRecord& own, const HandoffRecord& certified);

// No snapshot of such a venue is larger.
u64 most_snapshot_bytes(const Genesis& genesis);

}  // namespace sunbook
