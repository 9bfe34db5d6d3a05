#pragma once

#include "replication/failover_desk.hpp"
#include "replication/pace_watch.hpp"
#include "replication/sequencer_watch.hpp"

namespace sunbook {

// Proof that a node signed two things that contradict each other.
struct Accusation {
  enum class Kind : u8 { votes, blocks, handoffs };
  Kind kind{};
  Bytes proof;
};

// The first against each node.
using Accusations = std::map<NodeId, Accusation>;

// A voter's watch over one group's sequencer: what it holds from it, and whether it has given up on it.
class Warden {
 public:
  struct Sources {
    BlockReceiver& receiver;
    BlockPool& pool;
    ChainFetcher& fetcher;
    Accusations& accusations;
  };

  Warden(const PeerContext& context, const Roster& roster, const Sources& sources, Duration seal_timeout)
      : context_(context),
        roster_(roster),
        receiver_(sources.receiver),
        accusations_(sources.accusations),
        failovers_(context, roster, sources.pool, sources.fetcher),
        final_(receiver_.tip()),
        seal_timeout_(seal_timeout) {
    if (context.tribunal != nullptr) pace_.emplace(context);
  }

  // After each commit.
  void follow(const GroupTip& final_tip);
  void heard() { watch_.heard(); }
  // `armed` says that an opening could be voted for. Blocks from after `latest` wait for their time.
  Time watch(bool armed, Time latest, Time now);
  // In chain mode, before `watch`: looks at the blocks that are new, and reports bad tags to the sequencer.
  void examine(const chain::Tribunal::Setting& setting);
  // True if it has signed a new report.
  bool report_if_due(u64 round, Time latest, Time now);
  [[nodiscard]] bool suspects(Time now) const;

  // In chain mode, of a block that trades past the deadline of some item.
  [[nodiscard]] bool is_late(const BlockHeader& header) const { return pace_ && pace_->is_late(header); }

  // For a range whose signature was checked.
  void compare(const BlockRange& range);
  void consider(const Equivocation& evidence);

  [[nodiscard]] BlockReceiver& receiver() const { return receiver_; }
  [[nodiscard]] auto& failovers(this auto& self) { return self.failovers_; }

 private:
  [[nodiscard]] Time seal_deadline() const;

  const PeerContext& context_;
  const Roster& roster_;
  BlockReceiver& receiver_;
  Accusations& accusations_;
  FailoverDesk failovers_;
  SequencerWatch watch_{context_.timing};
  GroupTip final_;
  Duration seal_timeout_;
  Time first_time_ = final_.time;  // a window's is its boundary, which no later block can put off
  StreamPosition seen_block_;
  std::optional<PaceWatch> pace_;
  BlockHeight examined_;
  bool is_idle_ = false;  // its last block was no sign of life
};

}  // namespace sunbook
