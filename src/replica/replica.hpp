#pragma once

#include "replica/checkpoint.hpp"
#include "replica/history.hpp"
#include "replica/machine.hpp"
#include "replica/receipts.hpp"

namespace sunbook {

struct ReplicaOptions {
  EngineOptions engine;
  EngineKind kind = EngineKind::fast;
};

struct Trade {
  Time time;
  Ticks price;
  u64 lots{};
};

// A book's trades since this process began to replay. Not part of the state.
struct Tape {
  static constexpr size_t length = 32;
  u64 count = 0;
  std::array<Trade, length> latest{};  // trade number n is at n modulo the length
};

// The final state: what replaying the final log gives.
class Replica final : private EventSink {
 public:
  Replica(const Venue& venue, const ReplicaOptions& options);

  // The commit must be the next, and checked.
  void apply(const Commit& commit);

  // These cost about half a microsecond for each row that has changed since the last call.
  Hash state_root() { return machine_->root(directory_); }
  Checkpoint checkpoint();

  // A snapshot is a CertifiedCheckpoint, followed by this.
  [[nodiscard]] Bytes snapshot_body() const;
  // Only for a new replica, which must be thrown away after a refusal. Any bytes are safe: they are refused
  // unless they reproduce a checkpoint that a quorum signed.
  Result<> restore(ByteView snapshot);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const EngineState& state() const { return machine_->state(); }
  [[nodiscard]] const Directory& directory() const { return directory_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Receipts& receipts() const { return receipts_; }
  [[nodiscard]] const Tape& tape(BookId book) const { return tapes_[book.value]; }

 private:
  void consume(std::span<const Event> events, bool more) override;
  Result<> restore_rows(Reader& reader, EngineState& state);

  const Venue& venue_;
  ReplicaOptions options_;
  Tip tip_;
  std::unique_ptr<Machine> machine_;
  Directory directory_;
  History history_;
  Receipts receipts_;
  std::vector<Tape> tapes_;
  Time stamp_;
};

// No snapshot of such a venue is larger.
u64 most_snapshot_bytes(const Limits& limits);

}  // namespace sunbook
