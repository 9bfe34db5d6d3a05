#pragma once

#include <map>
#include <set>

#include "consensus/consensus.hpp"
#include "consensus/simplex/messages.hpp"

namespace sunbook::simplex {

// The votes and certificates of the views that are not final. A vote's link says who sent it, so its
// signature is checked only if a certificate or an accusation needs it.
class Tally {
 public:
  Tally(const ConsensusSetup& setup, ConsensusHost& host, Drops& drops)
      : setup_(setup), host_(host), drops_(drops) {}

  [[nodiscard]] bool well_formed(const Vote& vote) const;

  void add(NodeId voter, const SignedVote& vote, Time now);
  // The certificates that the votes since the last call complete. They are still to be kept.
  std::vector<Certificate> certify(Time now);
  bool check(NodeId from, const Certificate& certificate, Time now);
  void keep(const Certificate& certificate);

  // Null if there is none.
  [[nodiscard]] const SignedVote* vote(NodeId voter, View view, VoteKind kind) const;
  [[nodiscard]] const Certificate* certificate(View view, VoteKind kind) const;
  // A finalization implies a notarization.
  [[nodiscard]] const Certificate* notarization(View view) const;
  [[nodiscard]] const Certificate* first_finalization() const;

  // An honest voter never sends a bad signature, so one that did is not listened to for a while.
  [[nodiscard]] bool muted(NodeId voter, Time now) const { return now < muted_until_[voter.value]; }

  void forget_through(View view);

 private:
  struct Ballot {
    SignedVote vote;
    bool checked;
  };
  using Place = std::pair<View, VoteKind>;

  bool check(NodeId voter, Ballot& ballot, Time now);
  void mute(NodeId voter, Time now);
  std::optional<Certificate> certify(Place place, Time now);

  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  Drops& drops_;
  std::map<Place, std::map<NodeId, Ballot>> ballots_;
  std::map<Place, Certificate> certificates_;
  std::set<Place> changed_;
  std::set<NodeId> accused_;
  std::array<Time, max_nodes> muted_until_{};
};

}  // namespace sunbook::simplex
