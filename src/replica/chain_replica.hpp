#pragma once

#include "chain/balance_tree.hpp"
#include "chain/post_cutter.hpp"
#include "epoch/lineage.hpp"
#include "replica/group_replica.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// What a replica has in chain mode alone: the ledger, and the commitments to it and to the groups.
class ChainReplica {
 public:
  ChainReplica(const Venue& venue, Directory& directory, std::deque<GroupReplica>& groups)
      : venue_(venue), groups_(groups), ledger_(venue, directory), cutter_(*venue.genesis().chain) {}

  // Once the commit's blocks have run, and the tip has taken it.
  void apply(const Commit& commit, const Tip& tip);
  // Whether that commit was the first of its second.
  [[nodiscard]] bool is_due(const Tip& tip) const {
    return second_of(tip.time()) > (latest_ ? latest_->second : 0);
  }
  void cut(const Tip& tip, const Hash& state_root, const Lineage& lineage);
  // Does ahead of time about a quarter of a millisecond of what a later commit would wait for. False if
  // there is no more.
  bool work_ahead() { return cutter_.work(state(), 512); }
  [[nodiscard]] chain::PostCutter& cutter() { return cutter_; }

  Hash root();
  // A post that is being hashed rests on the state at its cut, which a later snapshot would not have.
  [[nodiscard]] bool can_be_saved(const Tip& tip) const {
    return !cutter_.is_cutting() || cutter_.cut_at() == tip.height;
  }
  void save(Bytes& out) const { ledger_.save(out); }
  void restore(Reader& reader, const std::optional<chain::StateCommit>& latest);
  // Once the restored state has been checked.
  Result<> resume(const Tip& tip);

  [[nodiscard]] const chain::State& state() const { return ledger_.state(); }
  chain::News take_news() { return ledger_.take_news(); }
  std::vector<chain::Lapse> take_lapses() { return ledger_.take_lapses(); }
  // By group, of the last commit.
  [[nodiscard]] const std::vector<chain::Dispatch>& dispatches() const { return dispatches_; }
  [[nodiscard]] const std::optional<chain::StateCommit>& latest() const { return latest_; }
  // These are of the latest commit. Nothing if this process did not cut it.
  std::optional<chain::LeafProof> prove(const chain::LeafKey& key) {
    return orders_ ? std::optional(tree_.prove(key)) : std::nullopt;
  }
  [[nodiscard]] const std::optional<LatticeHash::Lattice>& orders() const { return orders_; }

 private:
  [[nodiscard]] std::vector<const EngineState*> engines() const;

  const Venue& venue_;
  std::deque<GroupReplica>& groups_;
  chain::Ledger ledger_;
  chain::BalanceTree tree_;
  chain::PostCutter cutter_;
  std::vector<chain::Dispatch> dispatches_;
  std::optional<chain::StateCommit> latest_;
  std::optional<LatticeHash::Lattice> orders_;
};

}  // namespace sunbook
