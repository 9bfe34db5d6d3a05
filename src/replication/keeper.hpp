#pragma once

#include "replication/block_receiver.hpp"
#include "replication/catch_up.hpp"

namespace sunbook {

// Where a node's final log goes.
class Ledger : public Interface {
 public:
  // False while replay or the disk is too far behind.
  [[nodiscard]] virtual bool has_room() const = 0;
  virtual void commit(CommitPtr commit, Time now) = 0;
  // Checks a peer's snapshot and starts again from it. It has no room until it calls `Keeper::installed`.
  virtual void install(Bytes snapshot) = 0;
  // Of the last commit that is synced.
  [[nodiscard]] virtual u64 durable_round() const = 0;
};

// A role that extends a node's final log: a voter, or a follower of the voters. Both take the sequencer's
// stream, and both catch up from peers.
class Keeper : public Interface {
 public:
  Keeper(const PeerContext& context, const Tip& tip, Ledger& ledger, const CatchUp::Options& options)
      : context_(context),
        venue_(context.venue),
        ledger_(ledger),
        tip_(tip),
        receiver_(context, tip, pool_),
        catch_up_(context, options) {}

  virtual void receive(NodeId from, const PeerMessage& message, Time now);
  // Call after each batch of messages, and by the time that it returns.
  virtual Time tick(Time now);
  // With the snapshot's tip, unless it was refused.
  void installed(const std::optional<Tip>& tip, Time now);

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const BlockPool& pool() const { return pool_; }
  [[nodiscard]] const BlockReceiver& receiver() const { return receiver_; }
  [[nodiscard]] const CatchUp& catch_up() const { return catch_up_; }
  [[nodiscard]] u64 snapshots_installed() const { return snapshots_; }

 protected:
  // The commit must be the next, and final.
  void commit(Commit next, Time now);
  // Whether the message is part of the stream of the tenure's sequencer.
  [[nodiscard]] bool in_stream(NodeId from, const PeerMessage& message) const;

  const PeerContext& context_;
  const Venue& venue_;
  Ledger& ledger_;
  Tip tip_;
  BlockPool pool_;
  BlockReceiver receiver_;
  CatchUp catch_up_;

 private:
  bool take_commits(Height first, ByteView bytes, Time now);

  u64 snapshots_ = 0;
};

}  // namespace sunbook
