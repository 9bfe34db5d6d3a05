#pragma once

#include "committee/tribunal.hpp"
#include "handoff/duties.hpp"
#include "handoff/feed.hpp"
#include "node/courier.hpp"
#include "node/report.hpp"
#include "peer/peer_link.hpp"
#include "replication/gatekeeper.hpp"
#include "replication/root_book.hpp"

namespace sunbook {

// Talks to the other nodes, and extends the final log.
class LogPart final : public Part, private PeerLink::Handler, private PeerSender, private Ledger {
 public:
  LogPart(Shared& shared, const Tip& tip, Disk& disk, DatagramSink& peers, const Secret& entropy);

  void receive(std::span<const Datagram> datagrams, Time now) override;
  Time tick(Time now) override;

  // Sends a transaction to the nodes that can make it final.
  void forward(const Transaction& transaction);
  void forward(const chain::Item& item, Time now);
  void add_checkpoint(const Checkpoint& checkpoint);
  void replayed(Epoch sealed, const Hash& state_root) { duties_.replayed(sealed, state_root); }
  void installed(const std::optional<Tip>& tip, Time now);
  // Passes on the commits that it was gathering.
  void hand_over() { courier_.hand_over(); }

  void fill(NodeReport& report, Time now) const;
  [[nodiscard]] SumeragiReport sumeragi_report(Time now) const;
  // Of the last few thousand blocks.
  [[nodiscard]] std::optional<Height> height_of(const Hash& block) const;
  // Null unless this is a chain's voter.
  [[nodiscard]] chain::Tribunal* tribunal() { return tribunal_.get(); }
  [[nodiscard]] const PeerLink& link() const { return link_; }
  [[nodiscard]] const Tip& tip() const { return track_.tip(); }
  [[nodiscard]] auto& duties(this auto& self) { return self.duties_; }

 private:
  // In log_part.cpp.
  void on_message(NodeId from, const PeerMessage& message, Time now) override;
  void on_key(NodeId peer, const TagKey& key) override;
  void send(NodeId to, const PeerMessage& message) override;
  void send_by(size_t path, NodeId to, const PeerMessage& message) override {
    link_.outlet().send_by(path, to, message);
  }
  void flush() override { link_.outlet().flush(); }
  [[nodiscard]] bool has_room() const override;
  void commit(CommitPtr commit, const Tip& reached, Time now) override;
  void install(Bytes&& snapshot) override;
  void pass_to_sequencer(NodeId from, const PeerMessage& message);
  void pass_window_to_sequencer();
  void send_to_voters(const PeerMessage& message, Time now);
  Time tick_tribunal(Time now);
  void serve(NodeId to, const Fetch& fetch, Time now);
  void note(const std::optional<CertifiedCheckpoint>& certificate);

  // In log_announce.cpp.
  Time announce(Time now);
  Time offer_readiness(Time now);
  Time beat(Time now);
  [[nodiscard]] std::optional<Claim> claim(const Tip& of, Time now) const;
  // Null unless this node is of its crew, and it has not opened.
  [[nodiscard]] const Tip* own_window() const;

  // In log_report.cpp.
  void fill_handoff(NodeReport& report, Time now) const;
  void warn_of_trouble(Time now);

  Shared& shared_;
  const Venue& venue_;
  Drops drops_;
  PeerLink link_;
  std::unique_ptr<chain::Tribunal> tribunal_;
  PeerContext context_;
  Gatekeeper gatekeeper_{context_};
  Uploads uploads_{context_};
  RootBook roots_{context_.venue, drops_};
  Courier courier_{shared_};
  Track track_;
  std::array<Feeder, 2> feeders_{Feeder(context_, track_, Feeder::Audience::gateways),
                                 Feeder(context_, track_, Feeder::Audience::followers)};
  FeedReceiver feed_{context_, track_};
  Duties duties_;
  std::deque<Restorer> restorers_;  // by group

  Status announced_;
  Time announce_at_;
  Time announce_far_at_;
  Time beat_at_;
  Time ready_at_;
  Time started_ = never;
  Time last_commit_;
  std::pair<Epoch, Time> window_since_;
  std::tuple<u64, Tenure, bool> window_passed_;  // its round and tenure, and whether it may open
  bool installing_ = false;
  LogCounters counters_;
  std::deque<std::pair<Hash, Height>> recent_;
  FinalityLatency latency_;
  std::array<u64, max_nodes + 1> lags_{};
  std::set<std::string> warnings_;
};

}  // namespace sunbook
