#pragma once

#include "engine/directory.hpp"
#include "replication/history.hpp"
#include "replication/receipts.hpp"
#include "replication/tip.hpp"

namespace sunbook {

struct ReplicaOptions {
  EngineOptions engine;
  u32 history_records = 1U << 22U;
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

  // Costs about half a microsecond for each row that has changed since the last call.
  Hash state_root();

  Bytes snapshot();
  // Only for a new replica, which must be thrown away after a refusal. The rows must give the root that the
  // snapshot states.
  Result<> restore(ByteView snapshot);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const Engine& engine() const { return engine_; }
  [[nodiscard]] const Directory& directory() const { return directory_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Receipts& receipts() const { return receipts_; }
  [[nodiscard]] const Tape& tape(BookId book) const { return tapes_[book.value]; }

 private:
  void apply_some(ByteView& entries);
  void consume(std::span<const Event> events, bool more) override;
  [[nodiscard]] bool admits_a_stranger(const Entry& entry) const;

  const Venue& venue_;
  Tip tip_;
  Engine engine_;
  Directory directory_;
  History history_;
  Receipts receipts_;
  StateRoot root_;
  std::vector<Tape> tapes_;
  Time stamp_;
};

}  // namespace sunbook
