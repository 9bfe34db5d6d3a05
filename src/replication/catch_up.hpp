#pragma once

#include "peer/transfer.hpp"

namespace sunbook {

// One download of commits ends with the one that reaches either limit.
inline constexpr size_t commits_per_batch = 128;
inline constexpr size_t bytes_per_batch = size_t{2} << 20U;

// Knows how far each peer's log reaches, and downloads what this node lacks: commits, or a snapshot if those
// are gone or too many. It trusts nothing that it gets, and leaves the checking to its caller.
class CatchUp {
 public:
  struct Options {
    u64 snapshot_gap{};  // a snapshot that is this many commits ahead is preferred to the log
    u64 seed{};
  };

  struct Peer {
    Status status;
    Time heard;  // zero if never
    Time failed;
  };

  CatchUp(const PeerContext& context, const Options& options);

  void hear(NodeId from, const Status& status, Time now);
  // A peer has shown that it holds a commit that this node cannot put together.
  void hint(NodeId from, Height height, Duration delay, Time now);
  void receive(NodeId from, const Piece& piece, Time now);
  Time tick(Height own, Time now);

  // A download that is done. No other starts until the caller has said whether it was `good`.
  std::optional<std::pair<Item, Bytes>> take();
  void judge(bool good, Time now);

  [[nodiscard]] const std::vector<Peer>& peers() const { return peers_; }
  // Whether enough peers have been heard from, and so few voters are far ahead that they could be lying.
  [[nodiscard]] bool is_current(Height own, u64 slack, Time now) const;
  [[nodiscard]] u64 downloads() const { return requests_ - options_.seed; }

 private:
  [[nodiscard]] std::optional<Download::Terms> choose(Height own, Time now) const;
  void give_way(Height own, Time now);
  [[nodiscard]] bool offers_snapshot(const Peer& peer, Height own) const;
  [[nodiscard]] bool needs_snapshot(Height own, Time now) const;
  [[nodiscard]] bool is_heard(const Peer& peer, Time now) const { return now <= peer.heard + patience(); }
  [[nodiscard]] Duration patience() const { return context_.timing.leisure() * 4; }

  const PeerContext& context_;
  Options options_;
  size_t faults_;
  u64 requests_;
  std::vector<Peer> peers_;
  Height own_;
  u64 overtaken_ = 0;  // downloads that gave way since the log last grew
  Height target_;
  Time start_at_ = never;  // unless the target is reached by then
  Time started_;
  std::optional<Download> download_;
  std::optional<NodeId> judging_;
};

}  // namespace sunbook
