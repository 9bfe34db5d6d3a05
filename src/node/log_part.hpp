#pragma once

#include "node/state_part.hpp"
#include "replication/keeper.hpp"

namespace sunbook {

struct LogCounters {
  u64 commits{};
  u64 log_bytes{};
  u64 repairs{};  // asked for
  u64 bad_blocks{};
  u64 dropped_peer_datagrams{};
};

// Talks to the other nodes, and keeps the final log on the disk.
class LogPart final : public Part {
 public:
  LogPart(Shared& shared, LogStore& store, DatagramSink& peers, StatePart& state, TradePart& trade);

  void receive(std::span<const Datagram> datagrams, Time now) override;
  Time tick(Time now) override;
  [[nodiscard]] Time gather_until(Time now) const override;

  // Sends a transaction to the nodes that can make it final.
  void forward(const Transaction& transaction);
  [[nodiscard]] LogCounters counters() const;
  [[nodiscard]] const Tip& tip() const { return keeper_->tip(); }

 private:
  void handle(NodeId from, const PeerMessage& message);
  void serve(NodeId to, const Fetch& fetch);
  void drain_local_stream();
  void watch_clocks(Time now);
  void store(Commit commit);

  Shared& shared_;
  LogStore& store_;
  StatePart& state_;
  TradePart& trade_;
  PeerLink link_;
  bool voter_;
  std::unique_ptr<Keeper> keeper_;
  std::pair<Height, Bytes> served_;  // a large commit takes many fetches
  LogCounters counters_;
  Time last_commit_;
  bool clock_behind_ = false;
};

}  // namespace sunbook
