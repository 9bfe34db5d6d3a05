#include "replica/replica.hpp"
#include <fmt/format.h>

namespace sunbook {

namespace {

constexpr size_t handoffs_kept = 256;

}  // namespace

Replica::Replica(const Venue& venue, const ReplicaOptions& options)
    : venue_(venue), witness_(options.witness), tip_(Tip::first(venue)), directory_(venue) {
  for (const GroupId group : venue.groups()) groups_.emplace_back(venue, group, options);
  if (venue.genesis().chain) chain_ = std::make_unique<ChainReplica>(venue, directory_, groups_);
}

void Replica::apply(const Commit& commit, const BlockWatcher& watcher) {
  const ReceiptSink keep = [this](const Receipt& receipt) { receipts_.add(receipt); };
  const bool shown = witness_ != nullptr && witness_->begin(*this);
  const auto witness_of = [&](GroupId group) {
    return shown && witness_->group() == group ? witness_ : nullptr;
  };
  if (commit.passage) cross(commit);
  if (commit.passage && chain_) {
    for (const GroupId group : venue_.groups())
      groups_[group.value].drain(tip_.seal_time(), witness_of(group));
  }
  for (const BlockPtr& block : commit.blocks) {
    GroupReplica& group = groups_[group_of(block).value];
    Witness* witness = witness_of(group_of(block));
    const auto auctions =
        chain_ ? group.apply_chained(*block, commit.decision.block.annex->exclusions, witness, watcher)
               : group.apply(*block, directory_, keep, witness);
    if (commit.passage) handoffs_.back().auctions.append_range(auctions);
  }
  const auto settle = [&](const Transaction& transaction, const Outcome& outcome) {
    keep({.transaction = venue_.digest(transaction.body),
          .turn = transaction.body.turn(),
          .outcome = outcome});
  };
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = chain_ ? std::nullopt : directory_.apply(transaction))
      settle(transaction, *outcome);
  }
  tip_.advance(venue_, commit, settle);
  if (chain_) chain_->apply(commit, tip_);
  if (chain_ && chain_->is_due(tip_)) chain_->cut(tip_, state_root(), lineage_);
  if (shown) witness_->end(*this);
}

void Replica::cross(const Commit& opening) {
  const Passage& passage = *opening.passage;
  const Charter& next = passage.destination();
  HandoffSummary summary{
      .record = tip_.handoff_record(venue_, state_root()), .opened = next.epoch, .home = next.home};
  check_own_record(summary.record, passage.handoff.record);
  if (next.version > newest_engine_version) {
    throw Failure(fmt::format("epoch {} runs version {} of the engine; upgrade this node", next.epoch.value,
                              next.version));
  }
  lineage_.add(passage);

  for (const BlockPtr& block : opening.blocks) {
    // The voters' own opening has no clock behind it, but the other groups' blocks went on meanwhile.
    if (!opening.decision.block.reports.empty() && groups_.size() > 1)
      summary.window = std::max(summary.window, block->header.time - summary.record.at);
    for (ByteView rest = block->entries; const auto entry = take_entry(rest);) {
      if (control_of<WindowStep>(*entry) == WindowStep::open)
        summary.window = std::max(summary.window, entry->stamp - summary.record.at);
      if (block->header.phase != Phase::window) break;
      if (const auto request = Request::parse(entry->payload)) summary.queued += request->count();
    }
  }
  if (handoffs_.size() == handoffs_kept) handoffs_.pop_front();
  handoffs_.push_back(std::move(summary));
}

Hash Replica::state_root() {
  directory_.fold_changes(directory_root_);
  std::vector<Hash> parts(std::from_range, groups_ | std::views::transform(&GroupReplica::root));
  if (chain_) parts.push_back(chain_->root());
  return venue_root(directory_root_.root(), parts);
}

void Replica::fold() { std::ranges::for_each(groups_, &GroupReplica::fold); }

Checkpoint Replica::checkpoint() {
  Bytes histories;
  for (GroupReplica& group : groups_) histories.append_range(group.history_digest());
  return {.tip = tip_,
          .state_root = state_root(),
          .answers = hash({histories, receipts_.digest()}),
          .commit = chain_ ? chain_->latest() : std::nullopt};
}

Bytes Replica::snapshot_body() const {
  Bytes out = encode(lineage_.passages());
  directory_.for_each_row([&](const Row& row) { append(out, std::optional(row)); });
  append(out, std::optional<Row>());
  for (const GroupReplica& group : groups_) group.save(out);
  append(out, receipts_.all());
  if (chain_) chain_->save(out);
  return out;
}

Result<> Replica::restore(ByteView snapshot) {
  Reader reader(snapshot);
  const auto [certified, signatures] = reader.read<CertifiedCheckpoint>();
  const CheckpointId id = id_of(venue_, certified);
  for (const Passage& passage : reader.read<std::vector<Passage>>()) {
    if (auto proved = lineage_.prove(passage); !proved) return proved;
  }
  if (!lineage_.certifies(certified.tip.crew(venue_).home, id, signatures))
    return refuse("the snapshot's checkpoint is not signed by a quorum");
  if (certified.tip.groups.size() != groups_.size()) return refuse("the snapshot is malformed");
  tip_ = certified.tip;

  if (auto restored = restore_directory(reader); !restored) return restored;
  for (GroupReplica& group : groups_) {
    if (auto restored = group.restore(reader); !restored) return restored;
  }
  for (const Receipt& receipt : reader.read<std::vector<Receipt>>()) receipts_.add(receipt);
  if (chain_) chain_->restore(reader, certified.commit);
  if (!reader.finished()) return refuse("the snapshot is malformed");
  if (id_of(venue_, checkpoint()) != id) return refuse("the snapshot does not reproduce its checkpoint");
  return chain_ ? chain_->resume(tip_) : Result<>{};
}

Result<> Replica::restore_directory(Reader& reader) {
  while (const auto row = reader.read<std::optional<Row>>()) {
    if (const auto* directory = std::get_if<DirectoryRow>(&*row)) {
      directory_.restore(*directory);
      continue;
    }
    const auto* name = std::get_if<NameRow>(&*row);
    if (name == nullptr) return refuse("the snapshot is malformed");
    // A chain has its first accounts from the genesis.
    if (const NameRow* known = chain_ ? directory_.find(name->id) : nullptr;
        known != nullptr && *known == *name)
      continue;
    if (auto restored = directory_.restore(*name); !restored) return restored;
  }
  return {};
}

void check_own_record(const HandoffRecord& own, const HandoffRecord& certified) {
  if (own == certified) return;
  throw Failure(
      fmt::format("this node's state at the end of epoch {}, with root {}, differs from the one that a "
                  "quorum of voters signed",
                  own.epoch.value, to_hex(own.state_root)));
}

u64 most_snapshot_bytes(const Genesis& genesis) {
  const Limits& limits = genesis.limits;
  constexpr u64 small_row = 64;
  constexpr u64 large_row = 256;
  constexpr u64 records_at_the_ends = 128;
  const u64 records = limits.history_records + records_at_the_ends * limits.sessions;
  constexpr u64 plan_and_lineage = u64{256} << 20U;
  const u64 one_group =
      small_row * (limits.orders + u64{limits.accounts} * limits.assets + Receipts::capacity) +
      large_row * (u64{limits.accounts} + limits.sessions + limits.books + limits.assets + max_nodes) +
      sizeof(Record) * records;
  // What a chain keeps for evidence is bounded by its fees, and not by its limits.
  return plan_and_lineage + one_group * genesis.group_count + (genesis.chain ? u64{4} << 30U : 0);
}

}  // namespace sunbook
