#pragma once

#include "consensus/consensus.hpp"
#include "epoch/plan.hpp"
#include "replica/group_tip.hpp"

namespace sunbook {

// An epoch's rounds begin this far above the Go's, and so above any that the epoch before can reach.
inline constexpr u64 rounds_apart = u64{1} << 40U;

// The end of a log, or of a window: all that is needed to check what comes next.
struct Tip {
  // Told the outcome of each transaction that is the schedule's.
  using Amended = std::function<void(const Transaction&, const Outcome&)>;

  Height height;
  u64 round{};
  Hash decision{};
  u64 venue_nonce{};  // of the last venue-wide transaction
  Epoch epoch;
  std::vector<GroupTip> groups;
  Plan plan;
  std::vector<chain::Exclusion> exclusions;  // of a chain's window so far
  CheckpointId named;                        // the last certified root that a block of this epoch has named

  // Of an empty log.
  static Tip first(const Venue& venue);

  [[nodiscard]] auto& of(this auto& self, GroupId group) { return self.groups[group.value]; }
  // The log's time is that of the group that is furthest on, so that none that has stopped holds it back.
  [[nodiscard]] Time time() const;
  // `sealed` only once every group is.
  [[nodiscard]] Phase phase() const;
  [[nodiscard]] std::vector<Failover> terms() const;
  // Of each group's sequencer; 0 without one.
  [[nodiscard]] std::vector<Seat> seats(const Venue& venue) const;

  // These take what has been checked.

  void advance(const Venue& venue, const ConsensusBlock& next, const Amended& amended = {});
  // The same, but it also crosses into the next epoch, and tells the venue of new nodes.
  void advance(const Venue& venue, const Commit& next, const Amended& amended = {});

  // For a tip with a Go: where the next epoch's window begins, or that of the last of these.
  [[nodiscard]] Tip window(const Venue& venue,
                           std::span<const Attested<Reassignment>> reassignments = {}) const;
  // For a sealed tip.
  [[nodiscard]] HandoffRecord handoff_record(const Venue& venue, const Hash& state_root) const;
  // For a tip with a Go: what would move the book to that home instead, without its heads.
  [[nodiscard]] Reassignment reassignment(const Venue& venue, Epoch abandoned, HomeId home) const;

  [[nodiscard]] Anchor anchor() const { return {.height = height, .round = round, .id = decision}; }
  // From a Go until the next epoch has opened, the electorate stands still.
  [[nodiscard]] bool takes_filings() const {
    return !plan.go && phase() == Phase::trading && time() != Time{};
  }
  [[nodiscard]] stake::Place place() const {
    return {.epoch = epoch, .height = height, .round = round, .time = time()};
  }
  [[nodiscard]] const stake::Electorate& electorate() const { return *plan.electorate; }
  [[nodiscard]] SlotTerms slot_terms() const;
  // A node's own, as this epoch's engine needs it.
  [[nodiscard]] Timing timing(const Venue& venue, const Timing& own) const {
    return timing_under(own, schedule(venue).protocol(), electorate().parameters);
  }
  // It refers to this tip.
  [[nodiscard]] Schedule schedule(const Venue& venue) const { return {venue.genesis(), plan, epoch}; }
  [[nodiscard]] Crew crew(const Venue& venue) const { return schedule(venue).crew(); }
  [[nodiscard]] Roster roster(const Venue& venue) const { return Roster::of(venue, epoch, crew(venue)); }
  // The time of the seal: the last before the boundary. `never` without a Go.
  [[nodiscard]] Time seal_time() const { return plan.go ? plan.go->move.at - Duration{1} : never; }
};

// The crew's nodes that can sequence, for one group or any, in the order in which they are asked.
std::vector<NodeId> sequencers_of(const Venue& venue, const Crew& crew, std::optional<GroupId> group = {});

}  // namespace sunbook
