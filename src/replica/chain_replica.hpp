#pragma once

#include "chain/balance_tree.hpp"
#include "replica/group_replica.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// What a replica has in chain mode alone: the ledger, and the commitments to it and to the groups.
class ChainReplica {
 public:
  ChainReplica(const Venue& venue, Directory& directory, std::deque<GroupReplica>& groups)
      : venue_(venue), groups_(groups), ledger_(venue, directory) {}

  // Once the commit's blocks have run, and the tip has taken it.
  void apply(const Commit& commit, const Tip& tip);
  // Whether that commit was the first of its second.
  [[nodiscard]] bool is_due(const Tip& tip) const {
    return second_of(tip.time()) > (latest_ ? latest_->second : 0);
  }
  void cut(const Tip& tip, const Hash& state_root);

  Hash root();
  void save(Bytes& out) const { ledger_.save(out); }
  void restore(Reader& reader, const std::optional<chain::StateCommit>& latest);

  [[nodiscard]] const chain::State& state() const { return ledger_.state(); }
  chain::News take_news() { return ledger_.take_news(); }
  // By group, of the last commit.
  [[nodiscard]] const std::vector<chain::Dispatch>& dispatches() const { return dispatches_; }
  [[nodiscard]] const std::optional<chain::StateCommit>& latest() const { return latest_; }
  // These are of the latest commit. Nothing if this process did not cut it.
  std::optional<chain::LeafProof> prove(const chain::LeafKey& key) {
    return orders_ ? std::optional(tree_.prove(key)) : std::nullopt;
  }
  [[nodiscard]] const std::optional<LatticeHash::Lattice>& orders() const { return orders_; }

 private:
  const Venue& venue_;
  std::deque<GroupReplica>& groups_;
  chain::Ledger ledger_;
  chain::BalanceTree tree_;
  std::vector<chain::Dispatch> dispatches_;
  std::optional<chain::StateCommit> latest_;
  std::optional<LatticeHash::Lattice> orders_;
};

}  // namespace sunbook
