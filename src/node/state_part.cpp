#include "node/state_part.hpp"

#include <spdlog/spdlog.h>

#include "node/archive_part.hpp"
#include "node/log_part.hpp"

namespace sunbook {
namespace {

constexpr u64 far_checkpoint_seconds = 10;
constexpr Duration chain_snapshot_period = seconds(3600);
constexpr u64 commit_alarm = 10;  // seconds

}  // namespace

ReplicaOptions replica_options(const NodeConfig& config, u64 hash_seed, Team& team) {
  return {.engine = {.hash_seed = hash_seed,
                     .lanes = {.count = config.replay_lanes},
                     .lane_packets = config.lane_packets,
                     .team = &team},
          .kind = config.engine};
}

StatePart::StatePart(Shared& shared, ReplicaOptions options, Recovered recovered, Sequencer::Ports ports)
    : shared_(shared),
      options_(std::move(options)),
      replica_(std::move(recovered.replica)),
      ports_(std::move(ports)),
      root_{.height = replica_->tip().height, .hash = replica_->state_root()},
      bytes_since_snapshot_(recovered.replayed_bytes),
      snapshot_at_(std::max(replica_->tip().time(), shared.config.genesis.epoch_origin)) {
  // A voter's trade part sends nothing, so its port is this part's to use.
  if (replica_->chain() != nullptr && shared.config.identity.role == Role::voter) {
    steward_ =
        std::make_unique<chain::Steward>(shared.membership, shared.config.timing, *ports_.clients.front());
    steward_->start(*replica_);
  }
  warm_up_sequencer();
  report_progress();
  brief_data_node();
}

Time StatePart::tick(Time now) {
  // In slices, and with pauses for the other threads. It is then done well before it is due.
  if (ChainReplica* chained = replica_->chain(); chained != nullptr && now >= work_at_)
    work_at_ = chained->work_ahead() ? now + millis(1) : Time{};
  const Time work_due = work_at_ == Time{} ? never : work_at_;
  if (!steward_) return work_due;
  const Time due = std::min(work_due, steward_->tick(shared_.current, now));
  auto output = steward_->take_output();
  if (output.briefing || !output.items.empty()) {
    shared_.log([told = std::move(output)](LogPart& log, Time then) mutable {
      if (told.briefing) log.tribunal()->brief(std::move(*told.briefing));
      for (const chain::Item& item : told.items) log.forward(item, then);
    });
  }
  return due;
}

void StatePart::apply(const BatchPtr& batch) {
  bytes_since_snapshot_ += batch->bytes();
  std::vector<chain::Dispatch> dispatches;
  for (const CommitPtr& commit : batch->commits()) {
    const u64 second = second_of(replica_->tip().time());
    steward_ ? steward_->apply(*commit) : replica_->apply(*commit);
    ChainReplica* chained = replica_->chain();
    if (chained != nullptr) {
      for (const auto& [nonce, reason] : chained->take_lapses())
        spdlog::warn("proposal {} has lapsed at its activation: {}", nonce, reason_text(reason));
    }
    if (chained != nullptr && !steward_) {
      chained->take_news();
      if (shared_.can_sequence())
        dispatches.push_back(chained->dispatches()[shared_.membership.group().value]);
    }
    for (const Failover& failover : commit->decision.block.failovers) {
      spdlog::info("tenure {} of group {} begins after block {}, on {}", failover.tenure.value,
                   failover.group.value, replica_->tip().of(failover.group).block.value,
                   shared_.membership.venue.name_of(failover.sequencer));
    }
    if (commit->passage) {
      const HandoffSummary& last = replica_->handoffs().back();
      spdlog::info("epoch {} opens in {}, {} us after the boundary", last.opened.value,
                   shared_.config.genesis.name_of(last.home), whole_micros(last.window));
    }
    if (second_of(replica_->tip().time()) != second) {
      if (wants_checkpoint()) cut_checkpoint();
      if (replica_->chain() != nullptr && second % commit_alarm == 0 &&
          replica_->chain()->state().uncertified_for() >= commit_alarm)
        spdlog::error("no four voters have signed this node's state for {} seconds or more", commit_alarm);
    }
    report_progress();
  }
  // What a chain directs follows from its replay, so its sequencer hears of commits from here.
  if (!dispatches.empty())
    shared_.trade([batch, own = std::move(dispatches)](TradePart& trade, Time) mutable {
      trade.follow(batch, std::move(own));
    });
  if (shared_.hurried) fold_ahead();
  brief_data_node();
}

void StatePart::brief_data_node() {
  const NodeIdentity& self = shared_.config.identity;
  if (self.role != Role::data) return;
  if (auto news = briefer_.brief(shared_.membership.venue, self, *replica_))
    shared_.trade([told = std::move(*news)](TradePart& trade, Time) mutable {
      trade.data_node()->hear(std::move(told));
    });
}

// So that the seal leaves little to hash. What is folded early may change again, so it is done only a few
// times, ever closer together.
void StatePart::fold_ahead() {
  const Tip& tip = replica_->tip();
  const Duration since = tip.time() - folded_at_;
  const Duration left = tip.seal_time() - tip.time();
  if (left > millis(150) || since < std::max(left * 2, millis(4))) return;
  replica_->fold();
  folded_at_ = tip.time();
}

// A home that neither has the book nor is about to get it only checks itself, and hashes less by doing so
// less often.
bool StatePart::wants_checkpoint() const {
  const Tip& tip = replica_->tip();
  const HomeId home = shared_.config.identity.home;
  return tip.crew(shared_.membership.venue).home == home ||
         (tip.plan.go && tip.plan.go->move.crew.home == home) || !certified_ || snapshot_is_due() ||
         second_of(tip.time()) % far_checkpoint_seconds == 0;
}

// Never more snapshot than log, so that a large book does not keep the disk busy. None just before a seal,
// whose root must not wait.
bool StatePart::snapshot_is_due() const {
  const Tip& tip = replica_->tip();
  const ChainReplica* chained = replica_->chain();
  if (uncertified_ || tip.plan.go || bytes_since_snapshot_ < snapshot_size_ ||
      (chained != nullptr && !chained->can_be_saved(tip)))
    return false;
  return bytes_since_snapshot_ >= shared_.config.storage.snapshot_bytes ||
         (chained != nullptr && tip.time() >= snapshot_at_ + chain_snapshot_period);
}

void StatePart::report_progress() {
  const Tip& tip = replica_->tip();
  shared_.replayed = tip.time();
  if (tip.phase() != Phase::sealed) return;
  shared_.log(
      [epoch = tip.epoch, root = replica_->state_root()](LogPart& log, Time) { log.replayed(epoch, root); });
}

void StatePart::cut_checkpoint() {
  const Checkpoint checkpoint = replica_->checkpoint();
  root_ = {.height = checkpoint.tip.height, .hash = checkpoint.state_root};
  shared_.log([checkpoint](LogPart& log, Time) { log.add_checkpoint(checkpoint); });
  if (snapshot_is_due()) uncertified_.emplace(root_.height, replica_->snapshot_body());
}

void StatePart::certified(const CertifiedCheckpoint& certificate) {
  certified_ = true;
  const Height height = certificate.checkpoint.tip.height;
  if (!uncertified_ || uncertified_->first > height) return;
  auto [taken_at, body] = *std::exchange(uncertified_, std::nullopt);
  if (taken_at != height) return;  // its votes were missed, so the next checkpoint takes another
  bytes_since_snapshot_ = 0;
  snapshot_size_ = body.size();
  snapshot_at_ = certificate.checkpoint.tip.time();
  shared_.archive([certificate, bytes = std::move(body)](ArchivePart& archive, Time) mutable {
    bytes.insert_range(bytes.begin(), encode(certificate));
    archive.keep_snapshot(certificate.checkpoint.tip, bytes);
  });
}

void StatePart::install(Bytes snapshot) {
  auto replica = std::make_unique<Replica>(shared_.membership.venue, options_);
  auto restored = replica->restore(snapshot);
  if (restored && replica->tip().height <= replica_->tip().height)
    restored = refuse("it is not ahead of this node");
  if (restored && !replica->lineage().extends(replica_->lineage()))
    restored = refuse("it is signed by retired keys");
  std::optional<Tip> tip;
  if (restored) {
    shared_.membership.venue.learn(replica->tip().plan.enrolled);
    replica_ = std::move(replica);
    if (steward_) steward_->start(*replica_);
    tip = replica_->tip();
    root_ = {.height = tip->height, .hash = replica_->state_root()};
    uncertified_.reset();
    bytes_since_snapshot_ = 0;
    snapshot_size_ = snapshot.size();
    spdlog::info("caught up to height {} by a peer's snapshot", tip->height.value);
    shared_.archive([at = *tip, bytes = std::move(snapshot)](ArchivePart& archive, Time) {
      archive.keep_snapshot(at, bytes);
    });
    warm_up_sequencer();
  } else {
    spdlog::warn("a peer's snapshot was refused: {}", restored.error());
  }
  shared_.log([tip](LogPart& log, Time now) { log.installed(tip, now); });
  if (tip) report_progress();
}

void StatePart::warm_up_sequencer() {
  if (!shared_.can_sequence()) return;
  const NodeConfig& config = shared_.config;
  Sequencer::Options options{.timing = config.timing, .engine = options_.engine, .prefault = config.prefault};
  options.engine.lanes = config.lanes;
  if (config.prefault) options.engine.expected_orders = config.genesis.limits.orders;
  const Sequencer::Start start{
      .tip = replica_->tip(),
      .state = replica_->of(config.identity.group).state(),
      .directory = replica_->directory(),
      .history = replica_->of(config.identity.group).history(),
      .inbox = replica_->chain() != nullptr ? &replica_->of(config.identity.group).inbox() : nullptr};
  shared_.trade([next = std::make_unique<Sequencer>(shared_.membership, start, options, ports_)](
                    TradePart& trade, Time) mutable { trade.install(std::move(next)); });
}

}  // namespace sunbook
