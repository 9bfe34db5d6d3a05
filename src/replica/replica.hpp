#pragma once

#include "epoch/lineage.hpp"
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

// A handoff, as this node's own replay found it. Not part of the state.
struct HandoffSummary {
  struct Auction {
    BookId book;
    Ticks price;
    u64 lots{};
  };

  HandoffRecord record;
  Epoch opened;  // later than the record's next epoch after a reassignment
  HomeId home;
  Duration window;  // from the boundary to the opening's stamp
  u64 queued{};     // messages
  std::vector<Auction> auctions;
};

// The final state: what replaying the final log gives.
class Replica final : private EventSink {
 public:
  Replica(const Venue& venue, const ReplicaOptions& options);

  // The commit must be the next, and checked. Throws Failure for an opening that this state does not lead to.
  void apply(const Commit& commit);

  // These cost about half a microsecond for each row that has changed since the last call.
  Hash state_root() { return machine_->root(directory_); }
  Checkpoint checkpoint();
  void fold() { machine_->fold(); }

  // A snapshot is a CertifiedCheckpoint, followed by this.
  [[nodiscard]] Bytes snapshot_body() const;
  // Only for a new replica, which must be thrown away after a refusal. Any bytes are safe: they are refused
  // unless they reproduce a checkpoint that a quorum signed. The venue is not told of its nodes.
  Result<> restore(ByteView snapshot);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const EngineState& state() const { return machine_->state(); }
  [[nodiscard]] const Directory& directory() const { return directory_; }
  [[nodiscard]] const History& history() const { return history_; }
  [[nodiscard]] const Receipts& receipts() const { return receipts_; }
  [[nodiscard]] const Lineage& lineage() const { return lineage_; }
  // The latest few since this process began to replay, oldest first.
  [[nodiscard]] const std::deque<HandoffSummary>& handoffs() const { return handoffs_; }
  [[nodiscard]] const Tape& tape(BookId book) const { return tapes_[book.value]; }

 private:
  class LaneSink final : public EventSink {
   public:
    LaneSink(History& history, size_t lane) : history_(history), lane_(lane) {}
    void consume(std::span<const Event> events, bool /*more*/) override {
      while (!events.empty()) events = events.subspan(history_.add(events, lane_));
    }

   private:
    History& history_;
    size_t lane_;
  };

  void consume(std::span<const Event> events, bool more) override;
  EventSink* for_lane(size_t lane) override { return &lane_sinks_[lane]; }
  void traded(std::span<const Record> fills) override;
  void add_to_tape(const Record& record, u64 lots);
  void cross(const Commit& opening);
  Result<> restore_rows(Reader& reader, EngineState& state);

  const Venue& venue_;
  ReplicaOptions options_;
  Tip tip_;
  History history_;
  std::deque<LaneSink> lane_sinks_;
  std::unique_ptr<Machine> machine_;
  Directory directory_;
  Receipts receipts_;
  std::vector<Tape> tapes_;
  Time stamp_;
  Lineage lineage_{venue_};
  std::deque<HandoffSummary> handoffs_;
  bool opening_ = false;
};

// Throws Failure if they differ: the quorum is right, so this node is not.
void check_own_record(const HandoffRecord& own, const HandoffRecord& certified);

// No snapshot of such a venue is larger.
u64 most_snapshot_bytes(const Limits& limits);

}  // namespace sunbook
