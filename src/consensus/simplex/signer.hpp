#pragma once

#include <map>

#include "consensus/consensus.hpp"
#include "consensus/simplex/messages.hpp"

namespace sunbook::simplex {

// The only place where this voter signs. It never signs against an earlier vote, not even one that a lost
// journal has taken with it.
class Signer {
 public:
  Signer(const ConsensusSetup& setup, ConsensusHost& host, const Memory& memory);

  // From the journal.
  void restore(const SignedVote& vote);
  void restore(const Floor& floor);

  [[nodiscard]] bool may_sign(VoteKind kind, View view) const;
  // The vote is in the journal's next sync, and must not leave the node before that.
  SignedVote sign(VoteKind kind, View view, Height height = {}, const Hash& block = {});

  // False until the journal or the other voters have shown how far this one may have voted.
  [[nodiscard]] bool remembers() const { return floor_.has_value(); }
  [[nodiscard]] Recalled answer(const Recall& recall, View final_view) const;
  void hear(NodeId from, const Recalled& answer);
  // Bounds the lost votes by the answers so far.
  void recall(View view, View final_view);

  [[nodiscard]] View last_voted() const { return voted_; }
  void forget_through(View view);

 private:
  [[nodiscard]] bool has_signed(VoteKind kind, View view) const { return signed_.contains({view, kind}); }

  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  std::map<std::pair<View, VoteKind>, Vote> signed_;
  View forgotten_;
  View voted_;
  View notarized_;
  std::optional<Floor> floor_;
  std::map<NodeId, Recalled> answers_;
};

}  // namespace sunbook::simplex
