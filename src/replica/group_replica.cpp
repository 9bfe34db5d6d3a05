#include "replica/group_replica.hpp"

namespace sunbook {

GroupReplica::GroupReplica(const Venue& venue, GroupId group, const ReplicaOptions& options)
    : venue_(venue),
      group_(group),
      options_(options),
      history_(venue.limits(), options.engine.lanes.count),
      tapes_(venue.limits().books + 1) {
  while (lane_sinks_.size() < options.engine.lanes.count)
    lane_sinks_.emplace_back(history_, lane_sinks_.size());
  invariant(make([](EngineState&) { return Result<>(); }).has_value());
}

Result<> GroupReplica::make(const std::function<Result<>(EngineState&)>& restore) {
  auto machine = make_machine(options_.kind, venue_, group_, options_.engine, *this, restore);
  if (!machine) return refuse(machine.error());
  machine_ = std::move(*machine);
  return {};
}

std::vector<AuctionResult> GroupReplica::apply(const Block& block, const Directory& directory,
                                               const ReceiptSink& receipts, Witness* witness) {
  stamp_ = block.header.time;
  for_each_batch(block.entries, directory,
                 [&](std::span<const Entry> entries) { run(entries, receipts, witness); });
  machine_->flush();
  history_.trim();
  return std::exchange(auctions_, {});
}

std::vector<AuctionResult> GroupReplica::apply_chained(const Block& block,
                                                       std::span<const chain::Exclusion> exclusions,
                                                       Witness* witness, const BlockWatcher& watcher) {
  stamp_ = block.header.time;
  inbox_.translate(block.entries, exclusions,
                   [&](std::span<const Entry> entries) { run(entries, [](const Receipt&) {}, witness); });
  const std::vector<HoldRow> trades = end_run();
  if (watcher) watcher(block, trades, *machine_);
  return std::exchange(auctions_, {});
}

void GroupReplica::drain(Time seal_time, Witness* witness) {
  inbox_.drain(seal_time,
               [&](std::span<const Entry> entries) { run(entries, [](const Receipt&) {}, witness); });
  end_run();
}

void GroupReplica::run(std::span<const Entry> entries, const ReceiptSink& receipts, Witness* witness) {
  showing_ = witness != nullptr;
  if (showing_) {
    for (const Entry& entry : entries) show(*witness, entry, receipts);
  } else {
    machine_->apply(entries, receipts);
  }
  // One Settle can bring the work of many blocks.
  if (entries.size() == 1 && venue_.genesis().chain) {
    machine_->flush();
    history_.trim();
  }
}

std::vector<HoldRow> GroupReplica::end_run() {
  machine_->flush();
  history_.trim();
  chain::Output output = machine_->take_output();
  remittances_.append_range(output.remittances);
  return std::move(output.trades);
}

void GroupReplica::show(Witness& witness, const Entry& entry, const ReceiptSink& receipts) {
  std::optional<Outcome> outcome;
  machine_->apply({&entry, 1}, [&](const Receipt& receipt) {
    outcome = receipt.outcome;
    receipts(receipt);
  });
  machine_->flush();
  witness.see(entry, shown_, outcome, state());
  shown_.clear();
}

void GroupReplica::consume(std::span<const Event> events, bool /*more*/) {
  lane_sinks_.front().consume(events, false);
  if (showing_) shown_.append_range(events);
  for (const Event& event : events) {
    const Record& record = event.record;
    if (record.kind == RecordKind::uncross && record.number() > 0) {
      auctions_.push_back(
          {.group = group_, .book = record.book, .price = record.price, .lots = record.number()});
      add_to_tape(record, record.number());
    }
    if (record.kind == RecordKind::fill && record.cause() == Cause::taker)
      add_to_tape(record, record.qty.value);
  }
}

void GroupReplica::traded(std::span<const Record> fills) {
  for (const Record& fill : fills) add_to_tape(fill, fill.qty.value);
}

void GroupReplica::add_to_tape(const Record& record, u64 lots) {
  Tape& tape = tapes_[record.book.value];
  tape.latest[tape.count++ % Tape::length] = {.time = stamp_, .price = record.price, .lots = lots};
}

void GroupReplica::save(Bytes& out) const {
  machine_->for_each_row([&](const Row& row) { append(out, std::optional(row)); });
  append(out, std::optional<Row>());
  history_.save(out);
  if (venue_.genesis().chain) inbox_.save(out);
}

Result<> GroupReplica::restore(Reader& reader) {
  return make([&](EngineState& state) -> Result<> {
    while (const auto row = reader.read<std::optional<Row>>()) {
      if (auto restored = restore_row(state, *row); !restored) return restored;
    }
    auto restored = history_.restore(reader, state);
    if (restored && state.escrow) inbox_.restore(reader, state);
    return restored;
  });
}

}  // namespace sunbook
