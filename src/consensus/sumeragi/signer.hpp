#pragma once

#include <map>
#include <set>
#include "consensus/consensus.hpp"
#include "consensus/sumeragi/messages.hpp"

namespace sunbook::sumeragi {

// The only place where this voter signs a vote or a proposal. It signs nothing in a view that it has left,
// and nothing against what it signed before, not even what a lost journal has taken with it.
class Signer {
 public:
  Signer(const ConsensusSetup& setup, ConsensusHost& host, const Memory& memory);

  // From the journal.
  void restore(const Vote& vote);
  void restore(const SignedHead& proposal) { proposals_[proposal.head.round] = proposal; }
  void restore(const Floor& floor) { floor_ = floor; }

  [[nodiscard]] bool may_sign(Step step, u64 round) const;
  [[nodiscard]] bool may_propose(u64 round) const {
    return may_sign(Step::prepare, round) && !proposals_.contains(round);
  }
  // Both are in the journal's next sync, and must not leave the node before that.
  SignedVote sign(Step step, u64 round, const Hash& block = {}, const Hash& root = {});
  const SignedHead& propose(u64 round, const Hash& block, const std::optional<Certificate>& justify);

  // Null unless it has proposed in that round.
  [[nodiscard]] const SignedHead* proposal(u64 round) const;
  // The highest round of that one's slot in which it has signed, or 0.
  [[nodiscard]] u64 reached(u64 round) const;
  // Its last commit vote in that round's slot.
  [[nodiscard]] std::optional<Vote> committed(u64 round) const;

  // False until the journal or the other voters have shown how far this one may have voted.
  [[nodiscard]] bool remembers() const { return floor_.has_value(); }
  // Whether it may have voted there without knowing.
  [[nodiscard]] bool is_barred(u64 round) const;
  // Whether it may have in that round's slot, and so may have lost a lock.
  [[nodiscard]] bool is_in_doubt(u64 round) const;
  [[nodiscard]] Recalled answer(const Recall& recall, u64 final_round) const;
  void hear(NodeId from, const Recalled& answer);
  // Bounds the lost votes, once the answers allow it.
  void recall(u64 round, u64 final_round);

  void forget_before(u64 round);

 private:
  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  std::set<std::pair<u64, Step>> signed_;
  std::map<u64, SignedHead> proposals_;
  std::map<u64, Vote> commits_;  // by slot
  u64 forgotten_slot_;
  u64 highest_;
  std::optional<Floor> floor_;
  std::map<NodeId, u64> answers_;
};

}  // namespace sunbook::sumeragi
