#include "replica/replica.hpp"

namespace sunbook {

Replica::Replica(const Venue& venue, const ReplicaOptions& options)
    : venue_(venue),
      options_(options),
      machine_(
          make_machine(options.kind, venue, options.engine, *this, [](EngineState&) { return Result<>(); })
              .value()),
      directory_(venue),
      history_(venue.limits().sessions, {.most = venue.limits().history_records, .expected = 0}),
      tapes_(venue.limits().books + 1) {}

void Replica::apply(const Commit& commit) {
  const ReceiptSink keep = [this](const Receipt& receipt) { receipts_.add(receipt); };
  for (const BlockPtr& block : commit.blocks) {
    stamp_ = block->header.time;
    for_each_batch(*block, directory_,
                   [&](std::span<const Entry> entries) { machine_->apply(entries, keep); });
  }
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = directory_.apply(transaction))
      keep({.transaction = venue_.digest(transaction.body),
            .turn = transaction.body.turn(),
            .outcome = *outcome});
  }
  tip_.advance(venue_, commit.decision.block);
}

void Replica::consume(std::span<const Event> events, bool /*more*/) {
  for (auto rest = events; !rest.empty();) rest = rest.subspan(history_.add(rest));
  for (const Event& event : events) {
    const Record& record = event.record;
    const bool auction = record.kind == RecordKind::uncross && record.number() > 0;
    if (auction || (record.kind == RecordKind::fill && record.cause() == Cause::taker)) {
      Tape& tape = tapes_[record.book.value];
      tape.latest[tape.count++ % Tape::length] = {
          .time = stamp_, .price = record.price, .lots = auction ? record.number() : record.qty.value};
    }
  }
}

Checkpoint Replica::checkpoint() {
  return {.tip = tip_, .state_root = state_root(), .answers = hash({history_.digest(), receipts_.digest()})};
}

Bytes Replica::snapshot_body() const {
  Bytes out;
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
  if (!Roster::of(venue_.genesis()).certifies(venue_, id, signatures))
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

u64 most_snapshot_bytes(const Limits& limits) {
  constexpr u64 small_row = 64;
  constexpr u64 large_row = 256;
  constexpr u64 records_at_the_ends = 128;
  const u64 records = limits.history_records + records_at_the_ends * limits.sessions;
  return small_row * (limits.orders + u64{limits.accounts} * limits.assets + Receipts::capacity) +
         large_row * (u64{limits.accounts} + limits.sessions + limits.books + limits.assets + max_nodes) +
         sizeof(Record) * records;
}

}  // namespace sunbook
