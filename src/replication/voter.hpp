#pragma once

#include "replication/keeper.hpp"
#include "replication/proposals.hpp"

#include "replication/voter_memory.hpp"

namespace sunbook {

// Hosts the consensus engine, and watches the sequencers.
class Voter final : public Keeper, private ConsensusHost {
 public:
  struct Start {
    VoterMemory& memory;
    Accusations& accusations;

    u64 seed;
  };

  Voter(const PeerContext& context, Track& track, const Start& start);

  // The handoff is certified, and the voter has pledged never to be fenced.
  void arm(const Tip& sealed) {
    proposals_.arm({.height = sealed.height, .log_hash = sealed.decision, .venue_nonce = sealed.venue_nonce});
  }

  void receive(NodeId from, const PeerMessage& message, Time now) override;
  Time tick(Time now) override;

  [[nodiscard]] ConsensusStatus status() const;
  [[nodiscard]] bool suspects_a_sequencer(Time now) const;

 private:
  bool has_work(const Pending& pending, u64 round, Time now) override;
  std::optional<ConsensusBlock> build(const Pending& pending, u64 round, bool even_empty, Time now) override;
  Verdict verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) override;
  [[nodiscard]] bool holds(const ConsensusBlock& block) const override;
  bool decide(const Decision& decision, Time now) override;
  void accuse(NodeId voter, ByteView proof) override;
  void send(NodeId to, ByteView message) override {
    context_.sender.send(to, ConsensusMessage{epoch_, message});
  }
  void note(u64 round, ByteView note) override { memory_.note(epoch_, round, note); }
  void sync() override;

  [[nodiscard]] Proposals::Slot slot_after(const Pending& pending, u64 round, Time now) const;
  [[nodiscard]] Time latest(Time now) const { return std::max(now, started_at_) + clock_tolerance; }
  void keep(u64 round, Block block);
  void hear(NodeId from, const Status& status, Time now);
  void follow_tip();
  Warden& warden_of(GroupId group) { return wardens_[group.value]; }
  [[nodiscard]] bool knows(GroupId group) const;
  Time tick_failovers(Time now);
  void follow_rota();
  void charge_suspects();
  void note_stranger(NodeId from, ByteView message) const;
  bool report_if_due(Time now);
  [[nodiscard]] bool log_is_confirmed() const;

  VoterMemory& memory_;
  Accusations& accusations_;
  std::vector<NodeId> followers_ = sequencers_of(venue_, crew_);
  ChainFetcher fetcher_;
  std::deque<Warden> wardens_;  // by group
  Proposals proposals_{context_, wardens_, fetcher_};
  std::multimap<u64, BlockPtr> voted_for_;  // by round
  std::unique_ptr<Consensus> consensus_;

  Time started_at_ = tip().time();
  u64 followed_round_ = tip().round;

  bool confirmed_ = false;
};

}  // namespace sunbook
