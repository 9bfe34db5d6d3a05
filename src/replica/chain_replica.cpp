#include "replica/chain_replica.hpp"

#include "epoch/lineage.hpp"

namespace sunbook {

void ChainReplica::apply(const Commit& commit, const Tip& tip) {
  if (latest_ && latest_->height + 1 == tip.height) ledger_.record(*latest_);
  if (cutter_.is_cutting() && second_of(tip.time()) >= cutter_.due()) {
    ledger_.publish(cutter_.result(state()));
    cutter_.end();
  }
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

std::vector<const EngineState*> ChainReplica::engines() const {
  return {std::from_range,
          groups_ | std::views::transform([](const GroupReplica& group) { return &group.state(); })};
}

void ChainReplica::cut(const Tip& tip, const Hash& state_root, const Lineage& lineage) {
  chain::Changes changes = ledger_.take_changes();
  RowSet orders;
  chain::StateCommit commit{.epoch = tip.epoch,
                            .height = tip.height,
                            .second = second_of(tip.time()),
                            .log_hash = tip.decision,
                            .state_root = state_root,
                            .parameters = digest_of(state().parameters),
                            .keys = lineage.digest(),
                            .previous = latest_ ? venue_.digest(*latest_) : venue_.id()};
  for (const GroupTip& group : tip.groups) {
    Machine& machine = groups_[group.group.value].machine();
    changes.accounts.insert_range(machine.take_changed());

    orders.join(machine.orders());
    commit.order_count += machine.state().order_count();
    commit.blocks.push_back(group.block);
  }
  commit.balances = tree_.update(state(), engines(), changes);
  cutter_.update(state(), engines(), changes.accounts);
  commit.orders = orders.lattice().checksum();
  orders_ = orders.lattice().lattice();
  latest_ = std::move(commit);
  if (state().bridge.cut_second == latest_->second) cutter_.begin(venue_, state(), *latest_);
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

Result<> ChainReplica::resume(const Tip& tip) {
  const chain::BridgeState& bridge = state().bridge;
  if (bridge.cuts == 0 || state().post(bridge.cuts) != nullptr) return {};
  if (latest_->height != tip.height || latest_->second != bridge.cut_second)
    return refuse("the snapshot was taken while a post was being hashed");
  cutter_.update(state(), engines(), {std::from_range, state().accounts.rows() | std::views::keys});
  cutter_.begin(venue_, state(), *latest_);
  return {};
}

}  // namespace sunbook
