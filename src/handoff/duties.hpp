#pragma once

#include <set>
#include "core/throttle.hpp"
#include "handoff/fence.hpp"
#include "handoff/handoff_desk.hpp"

namespace sunbook {

// What a node does in the log's epoch and, from a Go on, in the next. It takes up a role wherever the crew
// lists it, and joins the window to the log once both are ready.
class Duties {
 public:
  struct Options {
    Journal::Options journal;
    u64 segment_size{};
    u64 seed{};  // random, and new in each process
    sumeragi::Tuning tuning;
  };

  // Of all epochs of this process.
  struct Counters {
    u64 skipped_rounds{};
    u64 repairs{};
    u64 consensus_messages{};
  };

  Duties(const PeerContext& context, Track& log, Disk& disk, const Options& options);

  void receive(NodeId from, const PeerMessage& message, Time now);
  // Call after each batch of messages, and by the time that it returns. The round is that of the log's last
  // synced commit.
  Time tick(u64 durable_round, Time now);
  // This node's replay has reached a seal.
  void replayed(Epoch epoch, const Hash& state_root);
  // What the next crew's members sign while they could take over.
  [[nodiscard]] std::optional<SignedReady> ready(Time now) const;

  // For a download of unfinal blocks, or of a window.
  [[nodiscard]] Bytes read(const Item& item) const;

  // The admin's way out of a window that does not open. The first two are for the admin alone.
  [[nodiscard]] Result<ReassignDraft> draft(HomeId home) const;
  Result<FenceAnswer> obey(const FenceOrder& order, Time now);
  Result<> reassign(const Detour& detour);

  // Each is null while there is none.
  [[nodiscard]] const Keeper* keeper() const { return now_.keeper.get(); }
  [[nodiscard]] const Voter* voter() const { return now_.voter; }
  [[nodiscard]] const Window* window() const { return window_.get(); }
  [[nodiscard]] bool certified() const { return desk_ && desk_->certificate(); }
  [[nodiscard]] VoterMemory::Stand stand() const;
  // The handoff is certified here, and a quorum of the next voters is armed.
  [[nodiscard]] bool may_open() const;

  [[nodiscard]] const Accusations& accusations() const { return accusations_; }
  [[nodiscard]] Counters counters() const;
  [[nodiscard]] const sumeragi::Telemetry& telemetry() const { return telemetry_; }
  [[nodiscard]] Registrar& registrar() { return registrar_; }
  [[nodiscard]] const std::optional<VoterMemory>& memory() const { return memory_; }

 private:
  struct Post {
    std::unique_ptr<Keeper> keeper;
    Voter* voter = nullptr;
  };

  void follow_log();
  void begin_window(WindowStore::Saved saved);
  Post take_up(Track& track);
  void lay_down(Post& post);
  [[nodiscard]] bool follows_a_seal(const BlockHeader& header) const;
  void watch_the_fence(NodeId from, const SignedHeader& head, Time now);
  void hear(NodeId from, const Status& status, Time now);
  Time tick_window(Time now);
  [[nodiscard]] bool may_arm(Time now) const;
  Time arm(Time now);
  void release(u64 durable_round);
  static void add_counts(Counters& counters, const Post& post);
  [[nodiscard]] Roster next_roster() const { return Roster::of(venue_, window_->epoch(), window_->crew()); }

  const PeerContext& context_;
  const Venue& venue_;
  const NodeId self_;
  Track& log_;

  Random seeds_;
  sumeragi::Tuning tuning_;
  sumeragi::Telemetry telemetry_;
  Registrar registrar_{context_, telemetry_.counters};
  std::optional<VoterMemory> memory_;
  Accusations accusations_;
  WindowStore store_;
  Counters past_;

  std::optional<Epoch> epoch_;  // the log's, at the last look
  Post now_;
  std::map<GroupId, std::pair<Epoch, BlockHeight>> seals_;  // the last that this process has seen

  std::map<NodeId, SignedHeader> signed_seals_;  // each sequencer's last, in chain mode
  Throttle fence_checks_;
  std::optional<HandoffDesk> desk_;
  std::unique_ptr<Window> window_;
  Post next_;
  NodeSet armed_;
  Time remind_at_;
};

}  // namespace sunbook
