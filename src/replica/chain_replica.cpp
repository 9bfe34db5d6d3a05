#include "replica/chain_replica.hpp"

#include "epoch/lineage.hpp"

namespace sunbook {

void ChainReplica::apply(const Commit& commit, const Tip& tip) {
  if (latest_ && latest_->height + 1 == tip.height) ledger_.record(*latest_);
  std::vector<chain::GroupReport> reports;
  for (const GroupTip& group : tip.groups) {
    GroupReplica& replica = groups_[group.group.value];
    reports.push_back({.obeyed = replica.inbox().obeyed(),
                       .remittances = replica.take_remittances(),
                       .block = group.block,
                       .time = group.time,
                       .sealed = group.phase == Phase::sealed});
  }
  dispatches_ = ledger_.apply(
      commit, {.height = tip.height, .epoch = tip.epoch, .time = tip.time(), .plan = tip.plan}, reports);
  for (const GroupId group : venue_.groups())
    groups_[group.value].inbox().add(dispatches_[group.value], find_group(commit.blocks, group) != nullptr);
}

void ChainReplica::cut(const Tip& tip, const Hash& state_root) {
  chain::Changes changes = ledger_.take_changes();
  std::vector<const EngineState*> engines;
  RowSet orders;
  chain::StateCommit commit{
      .epoch = tip.epoch,
      .height = tip.height,
      .second = second_of(tip.time()),
      .log_hash = tip.decision,
      .state_root = state_root,
      .parameters = digest_of(state().parameters),
      .keys = derive("sunbook v1 charter", {encode(charter_of(venue_, tip.epoch, tip.crew(venue_)))}),
      .previous = latest_ ? venue_.digest(*latest_) : venue_.id()};
  for (const GroupTip& group : tip.groups) {
    Machine& machine = groups_[group.group.value].machine();
    changes.accounts.insert_range(machine.take_changed());
    engines.push_back(&machine.state());
    orders.join(machine.orders());
    commit.order_count += machine.state().order_count();
    commit.blocks.push_back(group.block);
  }
  commit.balances = tree_.update(state(), engines, changes);
  commit.orders = orders.lattice().checksum();
  orders_ = orders.lattice().lattice();
  latest_ = std::move(commit);
}

Hash ChainReplica::root() {
  Bytes inboxes;
  for (const GroupReplica& group : groups_) group.inbox().save(inboxes);
  return derive("sunbook v1 chain root", {ledger_.root(), inboxes});
}

void ChainReplica::restore(Reader& reader, const std::optional<chain::StateCommit>& latest) {
  ledger_.restore(reader);
  latest_ = latest;
}

}  // namespace sunbook
