#include "replica/replica.hpp"
#include <fmt/format.h>

namespace sunbook {

namespace {

constexpr size_t handoffs_kept = 256;

}  // namespace

Replica::Replica(const Venue& venue, const ReplicaOptions& options)
    : venue_(venue),
      options_(options),
      history_(venue.limits(), options.engine.lanes.count),
      directory_(venue),
      tapes_(venue.limits().books + 1) {
  while (lane_sinks_.size() < options.engine.lanes.count)
    lane_sinks_.emplace_back(history_, lane_sinks_.size());
  machine_ = make_machine(options.kind, venue, options.engine, *this, [](EngineState&) {
               return Result<>();
             }).value();
}

void Replica::apply(const Commit& commit) {
  const ReceiptSink keep = [this](const Receipt& receipt) { receipts_.add(receipt); };
  opening_ = commit.passage.has_value();
  if (opening_) cross(commit);
  for (const BlockPtr& block : commit.blocks) {
    stamp_ = block->header.time;
    for_each_batch(block->entries, directory_,
                   [&](std::span<const Entry> entries) { machine_->apply(entries, keep); });
    machine_->flush();
    history_.trim();
  }
  const auto settle = [&](const Transaction& transaction, const Outcome& outcome) {
    keep({.transaction = venue_.digest(transaction.body),
          .turn = transaction.body.turn(),
          .outcome = outcome});
  };
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = directory_.apply(transaction)) settle(transaction, *outcome);
  }
  tip_.advance(venue_, commit, settle);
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
    ByteView rest = block->entries;
    if (block->header.phase != Phase::window) {
      summary.window = take_entry(rest).value().stamp - summary.record.at;
      break;
    }
    while (const auto entry = take_entry(rest)) {
      if (const auto request = Request::parse(entry->payload)) summary.queued += request->count();
    }
  }
  if (handoffs_.size() == handoffs_kept) handoffs_.pop_front();
  handoffs_.push_back(std::move(summary));
}

void Replica::consume(std::span<const Event> events, bool /*more*/) {
  lane_sinks_.front().consume(events, false);
  for (const Event& event : events) {
    const Record& record = event.record;
    const bool auction = record.kind == RecordKind::uncross && record.number() > 0;
    if (auction && opening_)
      handoffs_.back().auctions.push_back(
          {.book = record.book, .price = record.price, .lots = record.number()});
    if (auction) add_to_tape(record, record.number());
    if (record.kind == RecordKind::fill && record.cause() == Cause::taker)
      add_to_tape(record, record.qty.value);
  }
}

void Replica::traded(std::span<const Record> fills) {
  for (const Record& fill : fills) add_to_tape(fill, fill.qty.value);
}

void Replica::add_to_tape(const Record& record, u64 lots) {
  Tape& tape = tapes_[record.book.value];
  tape.latest[tape.count++ % Tape::length] = {.time = stamp_, .price = record.price, .lots = lots};
}

Checkpoint Replica::checkpoint() {
  return {.tip = tip_, .state_root = state_root(), .answers = hash({history_.digest(), receipts_.digest()})};
}

Bytes Replica::snapshot_body() const {
  Bytes out = encode(lineage_.passages());
  const auto add = [&](const Row& row) { append(out, std::optional(row)); };
  directory_.for_each_row(add);
  machine_->for_each_row(add);
  append(out, std::optional<Row>());
  history_.save(out);
  append(out, receipts_.all());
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
  tip_ = certified.tip;

  auto machine = make_machine(options_.kind, venue_, options_.engine, *this,
                              [&](EngineState& state) { return restore_rows(reader, state); });
  if (!machine) return refuse(machine.error());
  machine_ = std::move(*machine);
  for (const Receipt& receipt : reader.read<std::vector<Receipt>>()) receipts_.add(receipt);
  if (!reader.finished()) return refuse("the snapshot is malformed");
  if (id_of(venue_, checkpoint()) != id) return refuse("the snapshot does not reproduce its checkpoint");
  return {};
}

Result<> Replica::restore_rows(Reader& reader, EngineState& state) {
  while (const auto row = reader.read<std::optional<Row>>()) {
    if (const auto* directory = std::get_if<DirectoryRow>(&*row)) {
      directory_.restore(*directory);
      continue;
    }
    const auto* name = std::get_if<NameRow>(&*row);
    auto restored = name != nullptr ? directory_.restore(*name) : restore_row(state, *row);
    if (!restored) return restored;
  }
  return history_.restore(reader, state);
}

void check_own_record(const HandoffRecord& own, const HandoffRecord& certified) {
  if (own == certified) return;
  throw Failure(
      fmt::format("this node's state at the end of epoch {}, with root {}, differs from the one that a "
                  "quorum of voters signed",
                  own.epoch.value, to_hex(own.state_root)));
}

u64 most_snapshot_bytes(const Limits& limits) {
  constexpr u64 small_row = 64;
  constexpr u64 large_row = 256;
  constexpr u64 records_at_the_ends = 128;
  const u64 records = limits.history_records + records_at_the_ends * limits.sessions;
  constexpr u64 plan_and_lineage = u64{16} << 20U;
  return plan_and_lineage +
         small_row * (limits.orders + u64{limits.accounts} * limits.assets + Receipts::capacity) +
         large_row * (u64{limits.accounts} + limits.sessions + limits.books + limits.assets + max_nodes) +
         sizeof(Record) * records;
}

}  // namespace sunbook
