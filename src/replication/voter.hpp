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
    Registrar& registrar;
    const Track& log;  // which `track` is too, unless that is a window
    const sumeragi::Tuning& tuning;
    sumeragi::Telemetry& telemetry;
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
  void describe(sumeragi::Situation& situation, Time now) const { consensus_->describe(situation, now); }
  [[nodiscard]] u64 messages_sent() const { return sent_; }

 private:
  bool has_work(const Pending& pending, u64 round, Time now) override;
  std::optional<ConsensusBlock> build(const Pending& pending, u64 round, bool even_empty, Time now) override;
  Verdict verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) override;
  [[nodiscard]] bool holds(const ConsensusBlock& block) const override;
  bool decide(const Decision& decision, Time now) override;
  [[nodiscard]] SlotTerms terms() const override { return tip().slot_terms(); }
  [[nodiscard]] Bytes payload_of(const ConsensusBlock& block) const override;
  bool take_payload(const ConsensusBlock& block, ByteView payload) override;
  bool secure(const ConsensusBlock& block, Time now) override;
  [[nodiscard]] bool is_restless(Time now) const override { return suspects_a_sequencer(now); }
  [[nodiscard]] bool is_congested() const override { return !track_->has_room(); }
  [[nodiscard]] bool is_heard(NodeId voter, Time now) const override {
    return log_.catch_up().is_heard(voter, now);
  }
  void flush() override { context_.sender.flush(); }
  void accuse(NodeId voter, ByteView proof) override;
  void send(NodeId to, ByteView message) override {
    ++sent_;
    context_.sender.send(to, ConsensusMessage{epoch_, message});
  }
  void note(u64 round, ByteView note) override { memory_.note(epoch_, round, note); }
  void sync() override;

  [[nodiscard]] Proposals::Slot slot_after(const Pending& pending, u64 round, Time now) const;
  [[nodiscard]] Time latest(Time now) const { return std::max(now, started_at_) + clock_tolerance; }
  void keep(u64 round, Block block);
  std::optional<Chain> fetch(const ConsensusBlock& block, Time now);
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
  [[nodiscard]] bool is_dispensable() const {
    return roster_.weight(context_.membership.self) <= roster_.faults();
  }

  VoterMemory& memory_;
  Accusations& accusations_;
  Registrar& registrar_;
  const Track& log_;
  std::vector<NodeId> followers_ = sequencers_of(venue_, crew_);
  ChainFetcher fetcher_;
  std::deque<Warden> wardens_;  // by group
  Proposals proposals_{context_, wardens_, fetcher_, registrar_};
  std::multimap<u64, BlockPtr> voted_for_;  // by round
  std::unique_ptr<Consensus> consensus_;

  Time started_at_ = tip().time();
  u64 followed_round_ = tip().round;

  bool confirmed_ = false;
  u64 sent_ = 0;
};

}  // namespace sunbook
