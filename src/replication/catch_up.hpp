#pragma once

#include "peer/transfer.hpp"

namespace sunbook {

// One download of commits ends with the one that reaches either limit.
struct BatchLimits {
  u64 commits;
  size_t bytes;
};

// Each download from another home takes round trips, so there it is larger.
constexpr BatchLimits batch_limits(bool far) {
  return far ? BatchLimits{2048, size_t{8} << 20U} : BatchLimits{128, size_t{2} << 20U};
}

// Knows how far each peer's log reaches, and downloads what this node lacks: commits, or a snapshot if those
// are gone or too many. It trusts nothing that it gets, and leaves the checking to its caller.
class CatchUp {
 public:
  struct Options {
    u64 snapshot_gap{};  // a snapshot that is this many commits ahead is preferred to the log
    u64 seed{};
    std::optional<Epoch> window;  // it follows that epoch's window, and not the log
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

  [[nodiscard]] const Peer& peer(NodeId node) const { return peers_[node.value]; }
  [[nodiscard]] bool is_heard(NodeId node, Time now) const {
    return now <= peer(node).heard + patience(node);
  }
  // Whether enough peers have been heard from, and so few voters are far ahead that they could be lying.
  [[nodiscard]] bool is_current(Height own, u64 slack, Time now) const;
  [[nodiscard]] u64 downloads() const { return requests_ - options_.seed; }

 private:
  [[nodiscard]] std::optional<Download::Terms> choose(Height own, Time now) const;
  void give_way(Height own, Time now);
  [[nodiscard]] bool offers_snapshot(const Peer& peer, Height own) const;
  [[nodiscard]] bool needs_snapshot(Height own, Time now) const;
  // Whether more nodes of some home than can be lying pass the test.
  [[nodiscard]] bool witnessed(const std::function<bool(NodeId)>& test) const;
  [[nodiscard]] Duration patience(NodeId node) const {
    return context_.timing.leisure() * 4 +
           (context_.membership.is_far(node) ? far_round_trip * 3 : Duration{});
  }

  const PeerContext& context_;
  Options options_;

  u64 requests_;
  std::vector<Peer> peers_{max_nodes + 1};
  Height own_;
  u64 overtaken_ = 0;  // downloads that gave way since the log last grew
  Height target_;
  Time start_at_ = never;  // unless the target is reached by then
  Time started_;
  std::optional<Download> download_;
  std::optional<NodeId> judging_;
};

}  // namespace sunbook
