#pragma once

#include "replication/block_receiver.hpp"
#include "replication/track.hpp"

namespace sunbook {

// A crew member's part in one epoch: a voter, or a follower of the voters. Both take each group's stream,
// and extend a track.
class Keeper : public Interface {
 public:
  Keeper(const PeerContext& context, Track& track)
      : context_(context),
        venue_(context.venue),
        epoch_(track.tip().epoch),
        crew_(track.tip().crew(venue_)),
        track_(&track) {
    for (const GroupTip& group : track.tip().groups) receivers_.emplace_back(context, group, pool_);
  }

  // It ignores what is for another epoch.
  virtual void receive(NodeId from, const PeerMessage& message, Time now);
  // Call after each batch of messages, and by the time that it returns, while the track is in its epoch and
  // not sealed.
  virtual Time tick(Time now) = 0;

  // From its window to the log, which has opened this epoch.
  void move_to(Track& track) { track_ = &track; }

  [[nodiscard]] Epoch epoch() const { return epoch_; }
  [[nodiscard]] const BlockPool& pool() const { return pool_; }
  [[nodiscard]] const std::deque<BlockReceiver>& receivers() const { return receivers_; }
  [[nodiscard]] u64 repairs() const;

 protected:
  [[nodiscard]] const Tip& tip() const { return track_->tip(); }
  [[nodiscard]] bool can_commit() const { return tip().phase() != Phase::sealed && track_->has_room(); }
  // Whether the message is part of the stream of its sender's group.
  [[nodiscard]] bool in_stream(NodeId from, const PeerMessage& message) const;

  [[nodiscard]] GroupId group_of_node(NodeId node) const { return venue_.node(node).group; }
  Time ask_for_gaps(Time now);

  const PeerContext& context_;
  const Venue& venue_;
  const Epoch epoch_;
  const Crew crew_;
  const Roster roster_ = Roster::of(venue_, epoch_, crew_);
  Track* track_;
  BlockPool pool_;
  std::deque<BlockReceiver> receivers_;  // by group
};

}  // namespace sunbook
