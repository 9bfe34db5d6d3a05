// Sumeragi. Each slot decides one block, in as many views as that takes.
//
// - A voter signs `prepare` for the leader's proposal once it holds the payload. A quorum of those is a
//   Prepare certificate.
// - A voter that sees one in its own view signs `commit`, and is then locked: it prepares another block only
//   on a Prepare certificate of a higher view. A quorum of those makes the block final, and as that quorum is
//   locked, no later view can certify another.
// - A voter that tires of waiting asks for a new view, and votes no more in the old. More than can be lying
//   make the rest ask too, and a quorum installs it. Its leader proposes the block of the highest
//   Prepare certificate again.
//
// Votes go to a few collectors, who send their sum to all, so a block costs messages in proportion to the
// voters. Nothing is proposed, and no timer runs, while there is nothing to order.
#pragma once

#include "consensus/sumeragi/adverts.hpp"
#include "consensus/sumeragi/broadcast.hpp"
#include "consensus/sumeragi/outbound.hpp"
#include "consensus/sumeragi/signer.hpp"
#include "consensus/sumeragi/tally.hpp"

namespace sunbook::sumeragi {

class Sumeragi final : public Consensus {
 public:
  Sumeragi(ConsensusSetup setup, const Memory& memory, ConsensusHost& host, Drops& drops);

  void receive(NodeId from, ByteView bytes, Time now) override;
  Time tick(Time now) override;
  void advance(const Anchor& anchor) override;
  void restrict(std::vector<NodeId> leaders, const NodeSet& barred) override;
  [[nodiscard]] std::optional<Bytes> endorsement(NodeId voter, u64 round) const override;
  [[nodiscard]] ConsensusStatus status() const override;
  void describe(Situation& situation, Time now) const override;

 private:
  // A slot's highest certificate of each step.
  struct Certificates {
    std::array<std::optional<Certificate>, 3> by_step;
    auto& of(this auto& self, Step step) { return self.by_step[std::to_underlying(step)]; }
  };
  struct View {
    Time entered = never;
    Time restless_since = never;
    std::optional<Hash> proposed;
    std::optional<Certificate> backing;  // the Prepare certificate that came with the proposal
    bool deferred = false;
  };

  // In receive.cpp.
  void restore(const Memory& memory);
  void take(NodeId from, const Proposal& proposal, Time now);
  void take(NodeId from, const SignedVote& vote, Time now);
  void take(NodeId from, const Announcement& announcement, Time now);
  bool take(NodeId from, const Certificate& certificate, Time now);
  void take(NodeId from, const Offer& offer);
  bool is_near(u64 round);
  [[nodiscard]] bool is_news(const Vote& vote) const;
  void report_conflict(const Certificate& decided, const Certificate& rival);

  // In repair.cpp.
  void answer(NodeId to, const Need& need, Time now);
  const Offer* find_block(const Certificate& certificate, Time now);
  Time repeat_if_stuck(Time now);
  void repeat_own();

  // In sumeragi.cpp.
  void count_votes(Time now);
  void adopt(const Certificate& certificate, Time now);
  void enter(u64 round);
  bool deliver(Time now);
  Time act(Time now);
  Time watch_for_work(Time now);
  Time propose(Time now);
  void prepare(Time now);
  void commit(const Certificate& prepared, Time now);
  bool secure(const Hash& id, const NodeSet& holders, Time now);
  void remember(const Hash& id);
  [[nodiscard]] bool can_help() const;
  void suspect(Cause cause, u64 round);
  void release(Time now);

  [[nodiscard]] const std::optional<Certificate>& known(Step step, u64 round) const;
  [[nodiscard]] const std::optional<Certificate>& highest() const { return known(Step::prepare, round_); }
  [[nodiscard]] std::optional<Vote> lock() const;
  [[nodiscard]] bool has_heard_all(Time now) const;
  [[nodiscard]] Message message_of(const SignedVote& vote) const;
  [[nodiscard]] Announcement announcement_of(const Certificate& certificate) const {
    return {.certificate = certificate, .signature = setup_.venue.sign(setup_.key, certificate)};
  }
  void send(NodeId to, const Message& message) { host_.send(to, enclose(message)); }
  void send_to_all(const Message& message);

  ConsensusSetup setup_;
  ConsensusHost& host_;
  Drops& drops_;
  Counters& counters_;
  Signer signer_;
  Tally tally_{setup_, host_, drops_};
  Broadcast broadcast_{setup_, host_};
  Pacemaker pacemaker_{setup_};
  Outbound outbound_{setup_, host_, pacemaker_};
  Adverts adverts_{setup_, host_};
  NodeSet barred_;

  Anchor anchor_;
  SlotTerms terms_;
  u64 round_ = 0;
  std::optional<Topology> topology_;
  View view_;
  std::map<u64, Certificates> certificates_;             // by slot, with the last few that are final
  std::map<NodeId, std::map<u64, Proposal>> proposals_;  // each sender's latest, by round
  std::set<Hash> secured_;                               // in the journal, with their data

  std::vector<Certificate> unnoted_;
  std::vector<SignedVote> unsynced_;
  bool unsent_proposal_ = false;

  std::optional<TwoCertificates> conflict_;
  u64 skipped_ = 0;
  bool others_are_ahead_ = false;  // since the last repeat
  std::array<Throttle, max_nodes> requests_{};
  std::pair<Hash, u64> fetching_;  // and how often it was asked for
  Time fetch_at_ = never;
  std::tuple<u64, std::optional<Stage>, u64> stuck_at_;
  Time stuck_since_ = never;
  Time next_repeat_ = never;
};

}  // namespace sunbook::sumeragi
