#include "node/state_part.hpp"

#include <spdlog/spdlog.h>

namespace sunbook {
namespace {

constexpr size_t admissions_per_commit = 1024;

u64 second_of(Time time) { return time.value / seconds(1).value; }

}  // namespace

ReplicaOptions replica_options(const NodeConfig& config, u64 hash_seed) {
  return {.engine = {.hash_seed = hash_seed}, .history_records = config.history_records};
}

StatePart::StatePart(Shared& shared, const ReplicaOptions& options, Archive& archive, TradePart& trade)
    : shared_(shared), options_(options), snapshots_(archive.snapshots), trade_(trade) {
  Recovered recovered = recover(shared.membership.venue, options, archive);
  replica_ = std::move(recovered.replica);
  bytes_since_snapshot_ = recovered.replayed_bytes;
  cut_root();
}

void StatePart::post(Commit commit, size_t size) {
  shared_.unapplied_bytes += size;
  shared_.state_mail.post([this, next = std::move(commit), size](Time) { apply(next, size); });
}

void StatePart::apply(const Commit& commit, size_t size) {
  const u64 second = second_of(replica_->tip().time);
  replica_->apply(commit);
  shared_.unapplied_bytes -= size;
  bytes_since_snapshot_ += size;
  if (commit.decision.block.failover) change_tenure();
  admit_accounts();
  if (second_of(replica_->tip().time) != second) cut_root();
}

void StatePart::cut_root() {
  root_ = {.height = replica_->tip().height, .hash = replica_->state_root()};
  // Never more snapshot than log, so that a large book does not keep the disk busy.
  if (bytes_since_snapshot_ < std::max(shared_.config.storage.snapshot_bytes, snapshot_size_)) return;
  const Bytes snapshot = replica_->snapshot();
  snapshots_.write(root_.height, snapshot);
  bytes_since_snapshot_ = 0;
  snapshot_size_ = snapshot.size();
  if (const auto kept = snapshots_.heights(); kept.size() > 1) shared_.first_needed = kept.front();
  spdlog::info("snapshot at height {}: {} bytes", root_.height.value, snapshot.size());
}

void StatePart::change_tenure() {
  const Tip& tip = replica_->tip();
  const Membership& membership = shared_.membership;
  const bool ours = tip.term.sequencer == membership.self && tip.term.run == shared_.run;
  spdlog::info("tenure {} begins after block {}{}", tip.term.tenure.value, tip.block.value,
               ours ? ", on this node" : "");
  if (!ours) {
    trade_.install(nullptr);
    return;
  }
  ReplicaOptions options = options_;
  options.engine.expected_orders = membership.venue.limits().orders;
  const Sequencer::Start start{
      .tip = tip, .state = replica_->engine().state(), .history = replica_->history()};
  trade_.install(
      std::make_unique<Sequencer>(membership, start, options, shared_.config.timing, trade_.ports()));
}

// Repeated after each commit until the accounts are in the final log, which covers a halt and a failover.
void StatePart::admit_accounts() {
  const auto waiting = replica_->directory().accounts().subspan(replica_->engine().state().account_count);
  if (waiting.empty()) return;
  std::vector<AdmitAccount> entries;
  for (const NameRow& account : waiting.first(std::min(waiting.size(), admissions_per_commit))) {
    entries.push_back({.account = account.id, .owner = account.owner});
  }
  trade_.with_sequencer([entries = std::move(entries)](Sequencer& sequencer, Time now) {
    for (const AdmitAccount& entry : entries) sequencer.admit(entry, now);
  });
}

}  // namespace sunbook
