// How the final log reaches the nodes that take no part in the epoch.
#pragma once

#include "core/assembly.hpp"
#include "replication/track.hpp"

namespace sunbook {

// Each home has a relay for each of the two paths: the first two of its nodes that are heard from. The active
// home's send every commit to the other homes', which pass it on within their own. From a Go until the
// opening, the other homes send it to the next one too, as another route.
class Feeder {
 public:
  // A gateway's clients wait for each commit, so nothing is gathered for it.
  enum class Audience : u8 { followers, gateways };

  Feeder(const PeerContext& context, const Track& log, Audience audience)
      : context_(context), log_(log), audience_(audience) {}

  // For each commit that the log takes while it is current.
  void add(CommitPtr commit, Time now);
  Time tick(Time now);

 private:
  struct Target {
    NodeId node;
    size_t path;
  };

  void send(Time now);
  [[nodiscard]] std::vector<Target> targets(Time now) const;
  [[nodiscard]] std::optional<NodeId> relay(HomeId home, size_t path, Time now) const;

  const PeerContext& context_;
  const Track& log_;
  Audience audience_;
  std::vector<CommitPtr> commits_;
  size_t bytes_ = 0;
  Time send_at_ = never;
};

// Puts fed commits together, and keeps those that come ahead of their turn.
class FeedReceiver {
 public:
  FeedReceiver(const PeerContext& context, Track& log) : context_(context), log_(log) {}

  void receive(NodeId from, const Feed& feed);
  // Hands the log all that it can take.
  void deliver(Time now);

 private:
  struct Run {
    Height last;
    u32 size;
    Assembly bytes{2 * most_commit_bytes(max_groups)};
    [[nodiscard]] size_t weight() const { return sizeof *this + bytes.weight(); }
  };
  // A limit for each sender, so that a liar's runs can push out only its own.
  struct Shelf {
    std::map<Height, Run> runs;  // by their first
    size_t weight = 0;
    Run pop();
  };

  const PeerContext& context_;
  Track& log_;
  std::map<NodeId, Shelf> shelves_;
};

}  // namespace sunbook
