#pragma once

#include <set>

#include "node/courier.hpp"
#include "node/report.hpp"
#include "peer/peer_link.hpp"
#include "replication/gatekeeper.hpp"
#include "replication/root_book.hpp"
#include "replication/voter.hpp"

namespace sunbook {

// Talks to the other nodes, and extends the final log.
class LogPart final : public Part, private PeerLink::Handler, private PeerSender, private Ledger {
 public:
  LogPart(Shared& shared, const Tip& tip, Disk& disk, DatagramSink& peers, const Secret& entropy);

  void receive(std::span<const Datagram> datagrams, Time now) override;
  Time tick(Time now) override;

  // Sends a transaction to the nodes that can make it final.
  void forward(const Transaction& transaction);
  void add_checkpoint(const Checkpoint& checkpoint);
  void installed(const std::optional<Tip>& tip, Time now);
  // Passes on the commits that it was gathering.
  void hand_over() { courier_.hand_over(); }

  void fill(NodeReport& report, Time now) const;
  [[nodiscard]] const PeerLink& link() const { return link_; }
  [[nodiscard]] const Tip& tip() const { return keeper_->tip(); }

 private:
  void on_message(NodeId from, const PeerMessage& message, Time now) override;
  void on_key(NodeId peer, const TagKey& key) override;

  void send(NodeId to, const PeerMessage& message) override;
  void flush() override { link_.outlet().flush(); }

  [[nodiscard]] bool has_room() const override;
  void commit(CommitPtr commit, Time now) override;
  void install(Bytes snapshot) override;
  [[nodiscard]] u64 durable_round() const override { return shared_.durable_round; }

  void pass_to_sequencer(NodeId from, const PeerMessage& message);
  void serve(NodeId to, const Fetch& fetch, Time now);
  void note(const std::optional<CertifiedCheckpoint>& certificate);
  Time announce(Time now);
  [[nodiscard]] std::optional<Claim> claim(Time now) const;
  void warn_of_trouble(Time now);

  Shared& shared_;
  const Genesis& genesis_;
  Drops drops_;
  PeerLink link_;
  PeerContext context_;
  Gatekeeper gatekeeper_{context_};
  Uploads uploads_{context_};
  RootBook roots_{context_.venue, drops_};
  Courier courier_{shared_};
  std::optional<Journal> journal_;
  std::unique_ptr<Keeper> keeper_;
  const Voter* voter_ = nullptr;

  Status announced_;
  Time announce_at_;
  Time beat_at_;
  Time started_ = never;
  Time last_commit_;
  bool installing_ = false;
  LogCounters counters_;
  FinalityLatency latency_;
  std::vector<u64> lags_;
  std::set<std::string> warnings_;
};

}  // namespace sunbook
