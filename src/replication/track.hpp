#pragma once

#include "replica/tip.hpp"
#include "replication/catch_up.hpp"

namespace sunbook {

// Where final commits go.
class Ledger : public Interface {
 public:
  // False while replay or the disk is too far behind.
  [[nodiscard]] virtual bool has_room() const = 0;
  // `tip` is the one that it leads to.
  virtual void commit(CommitPtr commit, const Tip& tip, Time now) = 0;
  // Checks a peer's snapshot and starts again from it. It has no room until it calls `Track::installed`.
  virtual void install(Bytes&& /*snapshot*/) {}
};

// A chain of final commits: a node's log, or a window. Whatever else extends it, it catches up from peers.
class Track {
 public:
  Track(const PeerContext& context, Tip tip, Ledger& ledger, const CatchUp::Options& options)
      : context_(context), ledger_(ledger), tip_(std::move(tip)), catch_up_(context, options) {}

  // Call after each batch of messages, and by the time that it returns.
  Time tick(Time now);

  // The commit must be the next, and final.
  void commit(Commit next, Time now);
  // Any bytes. False, and counted, unless they are sound commits from that height on.
  bool take_commits(Height first, ByteView bytes, Time now);
  // With the snapshot's tip, unless it was refused.
  void installed(const std::optional<Tip>& tip, Time now);

  [[nodiscard]] bool has_room() const { return ledger_.has_room(); }
  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] auto& catch_up(this auto& self) { return self.catch_up_; }
  [[nodiscard]] u64 snapshots_installed() const { return snapshots_; }

 private:
  bool take_run(std::vector<Commit>& run, Time now);

  const PeerContext& context_;
  Ledger& ledger_;
  Tip tip_;
  CatchUp catch_up_;
  u64 snapshots_ = 0;
};

}  // namespace sunbook
