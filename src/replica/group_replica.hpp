#pragma once

#include <deque>

#include "chain/inbox.hpp"
#include "protocol/block.hpp"
#include "replica/history.hpp"
#include "replica/machine.hpp"
#include "replica/witness.hpp"

namespace sunbook {

// Is shown each of a chain's blocks once it has run, with the trades in it.
using BlockWatcher =
    std::function<void(const Block& block, std::span<const HoldRow> trades, const Machine& machine)>;

struct ReplicaOptions {
  EngineOptions engine;
  EngineKind kind = EngineKind::fast;
  Witness* witness = nullptr;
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

struct AuctionResult {
  GroupId group;
  BookId book;
  Ticks price;
  u64 lots{};
};

// One group's part of the final state.
class GroupReplica final : private EventSink {
 public:
  GroupReplica(const Venue& venue, GroupId group, const ReplicaOptions& options);

  // For the group's next block, checked. Returns the auctions that traded in it.
  std::vector<AuctionResult> apply(const Block& block, const Directory& directory,
                                   const ReceiptSink& receipts, Witness* witness);

  // In chain mode, where these take the place of `apply`. The exclusions are the commit's.
  std::vector<AuctionResult> apply_chained(const Block& block, std::span<const chain::Exclusion> exclusions,
                                           Witness* witness, const BlockWatcher& watcher);
  void drain(Time seal_time, Witness* witness);
  std::vector<chain::Remittance> take_remittances() { return std::exchange(remittances_, {}); }
  [[nodiscard]] auto& inbox(this auto& self) { return self.inbox_; }
  [[nodiscard]] Machine& machine() { return *machine_; }
  [[nodiscard]] const Machine& machine() const { return *machine_; }

  Hash root() { return machine_->root(); }
  Hash history_digest() { return history_.digest(); }
  void fold() { machine_->fold(); }

  void save(Bytes& out) const;
  // Only for a new one. Any bytes are safe.
  Result<> restore(Reader& reader);

  [[nodiscard]] const EngineState& state() const { return machine_->state(); }
  [[nodiscard]] const History& history() const { return history_; }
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
  void run(std::span<const Entry> entries, const ReceiptSink& receipts, Witness* witness);
  std::vector<HoldRow> end_run();
  void show(Witness& witness, const Entry& entry, const ReceiptSink& receipts);
  Result<> make(const std::function<Result<>(EngineState&)>& restore);

  const Venue& venue_;
  GroupId group_;
  ReplicaOptions options_;
  History history_;
  std::deque<LaneSink> lane_sinks_;
  std::unique_ptr<Machine> machine_;
  chain::Inbox inbox_{venue_, group_};
  std::vector<chain::Remittance> remittances_;
  std::vector<Tape> tapes_;
  Time stamp_;
  std::vector<AuctionResult> auctions_;
  bool showing_ = false;
  std::vector<Event> shown_;
};

}  // namespace sunbook
