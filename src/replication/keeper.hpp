#pragma once

#include "replication/block_receiver.hpp"

namespace sunbook {

// A role that extends a node's final log: a voter, or a follower of the voters.
class Keeper : public Interface {
 public:
  Keeper(const Membership& membership, const Tip& tip, const Timing& timing, PeerSender& peers)
      : membership_(membership),
        venue_(membership.venue),
        timing_(timing),
        peers_(peers),
        tip_(tip),
        receiver_(venue_, tip, timing, peers) {}

  virtual void receive(NodeId from, const PeerMessage& message) = 0;

  // The log's next commit. The caller syncs it to disk, and calls `stored` before it asks for another.
  virtual std::optional<Commit> next_commit(Time now) = 0;
  virtual void stored(const Commit& /*commit*/) {}

  // Call after each batch of messages, and by the time that it returns.
  virtual Time tick(Time now) = 0;

  // False while a voter cannot rule out that its disk has lost the end of the log.
  [[nodiscard]] virtual bool log_trusted() const { return true; }

  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const BlockReceiver& receiver() const { return receiver_; }

 protected:
  void advance(const Commit& commit) {
    tip_.advance(venue_, commit);
    receiver_.rebase(tip_);
  }

  const Membership& membership_;
  const Venue& venue_;
  Timing timing_;
  PeerSender& peers_;
  Tip tip_;
  BlockReceiver receiver_;
};

}  // namespace sunbook
