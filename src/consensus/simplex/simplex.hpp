// Simplex. Each view has a leader, who proposes a block.
//
// - A voter signs `notarize` for the leader's first proposal, if it is valid and follows a notarized block
//   with only nullified views in between. A quorum of those opens the next view.
// - A voter that sees that quorum signs `finalize`, and one that tires of waiting signs `nullify`, never
// both.
// - A quorum of nullify votes opens the next view too. A quorum of finalize votes shows that there can be
//   none, so every later block descends from this one: it is final, with its ancestors.
//
// Unlike the paper's, a leader waits until there is something to propose, and the timeout runs from then.
// Certificates are not broadcast as they form, but to voters that ask and while a view is stuck.
#pragma once

#include "consensus/simplex/signer.hpp"
#include "consensus/simplex/tree.hpp"
#include "core/throttle.hpp"

namespace sunbook::simplex {

class Simplex final : public Consensus {
 public:
  Simplex(ConsensusSetup setup, const Memory& memory, ConsensusHost& host, Drops& drops);

  void receive(NodeId from, ByteView bytes, Time now) override;
  Time tick(Time now) override;
  void advance(const Anchor& anchor) override;
  void restrict(std::vector<NodeId> leaders, const NodeSet& barred) override;
  [[nodiscard]] std::optional<Bytes> endorsement(NodeId voter, u64 round) const override;
  [[nodiscard]] ConsensusStatus status() const override;

 private:
  // How far the current view has come.
  struct Progress {
    Time entered = never;
    Time work_since = never;
    Time voted = never;
  };

  // In receive.cpp.
  void restore(const Memory& memory);
  void take(NodeId from, const ConsensusBlock& block);
  void take(NodeId from, const SignedVote& vote, Time now);
  void take(NodeId from, const Certificate& certificate, Time now);
  bool in_window(View view);
  void answer(NodeId to, const Need& need);
  void send_certificates(NodeId to, View view);
  Time repeat_if_stuck(Time now);

  // In simplex.cpp.
  void count_votes(Time now);
  void adopt(const Certificate& certificate);
  void enter(View view);
  void deliver(Time now);
  Time act(Time now);
  Time propose(const Pending& pending, Time now);
  Verdict consider_proposal(Time now);
  [[nodiscard]] bool hopeless() const;
  [[nodiscard]] Time deadline() const;
  void release_votes(Time now);

  [[nodiscard]] NodeId leader(View view) const;
  [[nodiscard]] bool silent(NodeId voter) const;
  [[nodiscard]] bool far_behind() const;
  void send(NodeId to, const Message& message) { host_.send(to, encode(message)); }
  void broadcast(const Message& message);

  ConsensusSetup setup_;
  ConsensusHost& host_;
  Drops& drops_;
  Tally tally_;
  Signer signer_;
  Tree tree_;

  NodeSet barred_;
  View view_ = 0;
  Progress progress_;
  std::map<View, Hash> proposals_;
  std::vector<Vote> to_finalize_;
  std::vector<SignedVote> unsynced_;
  std::optional<Certificate> last_finalization_;  // the highest that is known
  u64 skipped_ = 0;

  View highest_seen_ = 0;  // in anyone's vote since the last repeat
  std::array<View, max_nodes> heard_in_{};
  std::array<Throttle, max_nodes> requests_{};
  Time stuck_since_ = never;
  Time next_repeat_ = never;
};

}  // namespace sunbook::simplex
