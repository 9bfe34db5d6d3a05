#pragma once

#include "replication/keeper.hpp"
#include "replication/proposals.hpp"
#include "replication/sequencer_watch.hpp"
#include "storage/journal.hpp"

namespace sunbook {

// Proof that a node signed two things that contradict each other.
struct Accusation {
  enum class Kind : u8 { votes, blocks };
  Kind kind{};
  Bytes proof;
};

// Hosts the consensus engine, and watches the sequencer.
class Voter final : public Keeper, private ConsensusHost {
 public:
  struct Start {
    const Tip& tip;
    Journal& journal;
    Journal::Recovered recovered;
    CatchUp::Options catch_up;
  };

  Voter(const PeerContext& context, Ledger& ledger, Start start);

  void receive(NodeId from, const PeerMessage& message, Time now) override;
  Time tick(Time now) override;

  [[nodiscard]] ConsensusStatus status() const;
  [[nodiscard]] bool suspects_sequencer() const;
  // The first against each node.
  [[nodiscard]] const std::map<NodeId, Accusation>& accusations() const { return accusations_; }

 private:
  bool has_work(const Pending& pending, u64 round, Time now) override;
  std::optional<ConsensusBlock> build(const Pending& pending, u64 round, bool even_empty, Time now) override;
  Verdict verify(const Pending& pending, const ConsensusBlock& block, NodeId leader, Time now) override;
  [[nodiscard]] bool holds(const ConsensusBlock& block) const override;
  bool decide(const Decision& decision, Time now) override;
  void accuse(NodeId voter, ByteView proof) override;
  void send(NodeId to, ByteView message) override { context_.sender.send(to, ConsensusMessage{message}); }
  void note(u64 round, ByteView note) override { journal_.note(round, note); }
  void sync() override;

  [[nodiscard]] Proposals::Slot slot_after(const Pending& pending, u64 round, Time now) const;
  [[nodiscard]] Time latest(Time now) const { return std::max(now, started_at_) + clock_tolerance; }
  void keep(u64 round, Block block);
  void follow_tip();
  Time watch_sequencer(Time now);
  bool report_if_due(Time now);
  [[nodiscard]] bool log_is_confirmed() const;
  void compare(const BlockRange& range);
  void consider(const Equivocation& evidence);

  Journal& journal_;
  Roster roster_ = Roster::of(venue_.genesis());
  std::vector<NodeId> followers_;
  ChainFetcher fetcher_;
  FailoverDesk failovers_{context_, pool_, fetcher_};
  Proposals proposals_{context_, {.receiver = receiver_, .fetcher = fetcher_, .failovers = failovers_}};
  SequencerWatch watch_{context_.timing};
  std::multimap<u64, BlockPtr> voted_for_;  // by round
  std::unique_ptr<Consensus> consensus_;
  std::map<NodeId, Accusation> accusations_;
  Time started_at_ = tip_.time;
  Tip followed_ = tip_;
  StreamPosition seen_block_;
  Time stopped_at_;
  bool confirmed_ = false;
};

}  // namespace sunbook
