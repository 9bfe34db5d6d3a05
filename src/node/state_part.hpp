#pragma once

#include "node/recovery.hpp"
#include "node/trade_part.hpp"

namespace sunbook {

ReplicaOptions replica_options(const NodeConfig& config, u64 hash_seed);

// Applies what is final, cuts state roots, takes snapshots, and starts the sequencer when its tenure comes.
class StatePart final : public Part {
 public:
  struct Root {
    Height height;
    Hash hash;
  };

  StatePart(Shared& shared, const ReplicaOptions& options, Archive& archive, TradePart& trade);

  // From the log part, once the commit is on the disk. `size` is its size there.
  void post(Commit commit, size_t size);

  [[nodiscard]] const Replica& replica() const { return *replica_; }
  [[nodiscard]] const Root& root() const { return root_; }

 private:
  void apply(const Commit& commit, size_t size);
  void cut_root();
  void change_tenure();
  void admit_accounts();

  Shared& shared_;
  std::unique_ptr<Replica> replica_;
  ReplicaOptions options_;
  SnapshotStore& snapshots_;
  TradePart& trade_;
  Root root_{};
  u64 bytes_since_snapshot_ = 0;
  u64 snapshot_size_ = 0;
};

}  // namespace sunbook
