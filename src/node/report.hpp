// What a node says of itself. In /metrics each field of a struct of numbers is a metric of the same name.
#pragma once

#include "consensus/sumeragi/telemetry.hpp"
#include "data/data_node.hpp"
#include "data/restorer.hpp"
#include "node/part.hpp"
#include "protocol/epoch.hpp"
#include "sequencer/sequencer.hpp"

namespace sunbook {

// From the time of a commit's first block until this node knew it to be final, by this node's clock.
class FinalityLatency {
 public:
  static constexpr std::array bounds{micros(500), millis(1),   millis(2),   millis(3),
                                     millis(5),   millis(10),  millis(20),  millis(50),
                                     millis(100), millis(200), millis(500), seconds(2)};

  void add(Duration latency) {
    ++counts[static_cast<size_t>(std::ranges::lower_bound(bounds, latency) - bounds.begin())];
    sum += latency;
    latest_[total++ % latest_.size()] = latency;
  }

  // Of the latest few.
  [[nodiscard]] Duration median() const {
    auto sorted = latest_;
    const size_t count = std::min<size_t>(total, sorted.size());
    std::ranges::sort(std::span(sorted).first(count));
    return sorted[count / 2];
  }

  std::array<u64, bounds.size() + 1> counts{};
  Duration sum;
  u64 total = 0;

 private:
  std::array<Duration, 32> latest_{};
};

struct LogCounters {
  u64 commits{};
  u64 log_bytes{};
  u64 failovers{};  // that this process has seen become final
  u64 handoffs{};   // likewise
  u64 skipped_views{};
  u64 consensus_messages{};  // sent
  u64 repairs{};             // asked for
  u64 catch_up_downloads{};
  u64 snapshots_installed{};
  Restorer::Counters data;
};

// Those that differ by group are of the node's own, which for a voter or an observer is the first.
struct Gauges {
  u64 final_height{};
  u64 final_block{};
  u64 certified_height{};
  u64 epoch{};
  u64 tenure{};
  u64 view{};
  u64 ready{};  // it is current, and votes or can take over if its role does
  u64 voting{};
  u64 sequencing{};
  u64 suspects_sequencer{};
  u64 gate_closed{};
  u64 stalled_ms{};    // since the last commit, once that is longer than an idle venue explains
  u64 handoff_held{};  // an attempt has passed without a Go
  u64 window_ms{};     // since the boundary of an epoch that has yet to open
  u64 resting_orders{};
  u64 accounts{};
  u64 backlog_bytes{};
};

// How far a group's last block is behind the log's, once that is more than idle blocks and clocks explain.
inline Duration lag_of(const Venue& venue, const Tip& tip, const GroupTip& group) {
  const Duration lag = tip.time() - std::max(group.time, venue.genesis().time);
  return lag > clock_tolerance + idle_block_interval * 2 ? lag : Duration{};
}

struct GroupReport {
  Failover term;
  u64 final_block{};
  u64 resting_orders{};
  u64 stalled_ms{};
};

struct PeerReport {
  NodeId node;
  std::string_view link;  // "up", "down", or why its handshake is refused
  u64 lag{};              // commits by which its last word was behind what this node had then
  bool root_differs{};
  Bytes evidence;  // empty unless it has signed contradictions
};

// Where the book is, and where it goes next.
struct HandoffReport {
  Crew crew;
  Move next;
  bool firm{};
  std::string_view stage;  // "trading", "sealed", or "certified"
  std::string_view stand;  // a voter's, in the window: "armed" or "fenced"
  Duration left;
};

// The end of the log, and what this node has done and seen as a Sumeragi voter.
struct SumeragiReport {
  Tip tip;
  sumeragi::Telemetry telemetry;
  std::optional<sumeragi::Situation> situation;  // while it is one
};

struct NodeReport {
  Gauges gauges;
  LogCounters log;
  SequencerCounters sequencer;
  DataNode::Counters copies;
  Drops drops;
  FinalityLatency latency;
  std::vector<PeerReport> peers;
  HandoffReport handoff;
  std::vector<GroupReport> groups;
  Height root_height;
  Hash state_root{};
};

}  // namespace sunbook
