#pragma once

#include "node/data_briefer.hpp"
#include "node/recovery.hpp"
#include "node/trade_part.hpp"
#include "steward/steward.hpp"

namespace sunbook {

ReplicaOptions replica_options(const NodeConfig& config, u64 hash_seed, Team& team);

// Applies what is final, cuts checkpoints, and takes snapshots.
class StatePart final : public Part {
 public:
  struct Root {
    Height height;
    Hash hash;
  };

  StatePart(Shared& shared, ReplicaOptions options, Recovered recovered, Sequencer::Ports ports);

  void apply(const BatchPtr& batch);
  Time tick(Time now) override;
  // A quorum has signed a checkpoint that this part cut.
  void certified(const CertifiedCheckpoint& certificate);
  // Starts again from a peer's snapshot, if it is sound and ahead, and tells the other parts.
  void install(Bytes snapshot);
  // Gives the trade part a copy of the final state.
  void warm_up_sequencer();

  [[nodiscard]] const Replica& replica() const { return *replica_; }
  [[nodiscard]] Replica& replica() { return *replica_; }
  // Null unless this is a chain's voter.
  [[nodiscard]] chain::Steward* steward() { return steward_.get(); }
  [[nodiscard]] const Root& root() const { return root_; }

 private:
  void cut_checkpoint();
  void report_progress();
  void brief_data_node();
  void fold_ahead();
  [[nodiscard]] bool wants_checkpoint() const;
  [[nodiscard]] bool snapshot_is_due() const;

  Shared& shared_;
  ReplicaOptions options_;
  std::unique_ptr<Replica> replica_;
  Sequencer::Ports ports_;
  Root root_;
  std::unique_ptr<chain::Steward> steward_;
  DataBriefer briefer_;
  std::optional<std::pair<Height, Bytes>> uncertified_;  // a snapshot's body
  u64 bytes_since_snapshot_;
  Time snapshot_at_;
  u64 snapshot_size_ = 0;
  Time work_at_;  // zero while there is none to do ahead
  Time folded_at_;
  bool certified_ = false;  // some checkpoint, since this process started
};

}  // namespace sunbook
