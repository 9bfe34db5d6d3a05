#pragma once

#include <map>
#include <set>
#include "consensus/consensus.hpp"
#include "consensus/sumeragi/evidence.hpp"

namespace sunbook::sumeragi {

// The votes that have come to this voter. Their links say who sent them, so only their sum is checked, and
// each by itself only if that fails or an accusation needs it.
class Tally {
 public:
  Tally(const ConsensusSetup& setup, ConsensusHost& host, Drops& drops)
      : setup_(setup), host_(host), drops_(drops) {}

  [[nodiscard]] bool well_formed(const Vote& vote) const;
  void add(NodeId voter, const SignedVote& vote, Time now);
  // One that the votes of that slot complete, and that is `wanted`.
  std::optional<Certificate> certify(u64 slot, const std::function<bool(const Vote&)>& wanted, Time now);

  // Null if there is none.
  [[nodiscard]] const SignedVote* vote(NodeId voter, u64 round, Step step) const;
  [[nodiscard]] NodeSet voters_for(u64 round, Step step) const;
  // The highest view of that round's slot that more voters ask for than can be lying, or 0.
  [[nodiscard]] u64 wished(u64 round) const;
  void note_wish(NodeId voter, u64 round) { wishes_[voter.value] = std::max(wishes_[voter.value], round); }

  // The first against each voter is enough.
  void accuse(NodeId voter, const Proof& proof);
  // An honest voter never sends a bad signature, so one that did is not listened to for a while.
  void mute(NodeId voter, Time now);
  [[nodiscard]] bool muted(NodeId voter, Time now) const { return now < muted_until_[voter.value]; }

  void forget_before(u64 round);

 private:
  struct Ballot {
    SignedVote vote;
    bool checked;
  };
  using Place = std::pair<u64, Step>;

  bool check(NodeId voter, Ballot& ballot, Time now);
  std::optional<Certificate> add_up(std::map<NodeId, Ballot>& ballots, const Vote& vote, Time now);

  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  Drops& drops_;
  std::map<Place, std::map<NodeId, Ballot>> ballots_;
  std::map<Place, std::vector<Vote>> changed_;
  std::array<u64, max_nodes> wishes_{};
  std::array<Time, max_nodes> muted_until_{};
  NodeSet accused_;
};

}  // namespace sunbook::sumeragi
