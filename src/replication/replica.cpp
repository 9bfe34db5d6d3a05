#include "replication/replica.hpp"

#include <boost/container/static_vector.hpp>

#include "engine/lane.hpp"

namespace sunbook {

Replica::Replica(const Venue& venue, const ReplicaOptions& options)
    : venue_(venue),
      engine_(venue, options.engine, *this),
      directory_(venue),
      history_(venue.limits().sessions, {.most = options.history_records, .expected = 0}),
      tapes_(venue.limits().books + 1) {}

void Replica::apply(const Commit& commit) {
  for (const Block& block : commit.blocks) {
    stamp_ = block.head.header.time;
    for (ByteView rest = block.entries; !rest.empty();) apply_some(rest);
    engine_.flush();
  }
  for (const Transaction& transaction : commit.decision.block.transactions) {
    if (const auto outcome = directory_.apply(transaction)) {
      receipts_.add({.transaction = venue_.digest(transaction.body),
                     .turn = transaction.body.turn(),
                     .outcome = *outcome});
    }
  }
  tip_.advance(venue_, commit);
}

void Replica::apply_some(ByteView& entries) {
  boost::container::static_vector<Entry, 32> batch;
  Lookahead lookahead(engine_.state().market);
  while (!entries.empty() && batch.size() < batch.capacity()) {
    batch.push_back(take_entry(entries).value());
    if (const auto request = Request::parse(batch.back().payload)) look_ahead(lookahead, *request);
  }
  lookahead.fetch_orders();
  lookahead.fetch_neighbours();
  for (const Entry& entry : batch) {
    if (admits_a_stranger(entry)) continue;
    if (const auto receipt = engine_.apply(entry)) receipts_.add(*receipt);
  }
}

// The entry has no signature of its own, so a sequencer could otherwise give an account another owner.
bool Replica::admits_a_stranger(const Entry& entry) const {
  if (entry.kind != EntryKind::control) return false;
  const auto control = decode<Control>(entry.payload);
  const auto* admit = control ? std::get_if<AdmitAccount>(&*control) : nullptr;
  if (admit == nullptr) return false;
  const NameRow* account = directory_.find(admit->account);
  return account == nullptr || account->owner != admit->owner;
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

Hash Replica::state_root() {
  fold_changes(engine_.state(), root_);
  directory_.fold_changes(root_);
  return root_.root();
}

Bytes Replica::snapshot() {
  Bytes out = encode(tip_);
  append(out, state_root());
  const auto add = [&](const Row& row) { append(out, std::optional(row)); };
  directory_.for_each_row(add);
  for_each_row(engine_.state(), add);
  append(out, std::optional<Row>());
  history_.save(out);
  append(out, receipts_.all());
  return out;
}

Result<> Replica::restore(ByteView snapshot) {
  Reader reader(snapshot);
  tip_ = reader.read<Tip>();
  const auto root = reader.read<Hash>();
  while (const auto row = reader.read<std::optional<Row>>()) {
    if (const auto* directory = std::get_if<DirectoryRow>(&*row)) {
      directory_.restore(*directory);
      continue;
    }
    const auto* name = std::get_if<NameRow>(&*row);
    auto restored = name != nullptr ? directory_.restore(*name) : restore_row(engine_.state(), *row);
    if (!restored) return restored;
  }
  if (auto restored = history_.restore(reader, engine_.state()); !restored) return restored;
  for (const Receipt& receipt : reader.read<std::vector<Receipt>>()) receipts_.add(receipt);
  const bool has_sequencer =
      tip_.term.tenure == Tenure{} || venue_.genesis().has_role(tip_.term.sequencer, Role::sequencer);
  if (!reader.finished() || !has_sequencer) return refuse("the snapshot is malformed");
  if (state_root() != root) return refuse("the snapshot's rows do not give its root");
  return {};
}

}  // namespace sunbook
