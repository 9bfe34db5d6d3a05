#pragma once

#include "chain/step.hpp"

namespace sunbook::chain {

// A voter's committee keys. It deals them in its turn, opens those that others have dealt, and passes them
// on.
class KeyRing {
 public:
  struct Work {
    HoldKeys hold;
    AskKeys ask;
    RevealKeys reveal;
    std::vector<KeySecret> gained;  // of chosen keys
  };

  // `patience` is how long each dealer gets before the next.
  KeyRing(const Venue& venue, NodeId self, const Secret& exchange, Duration patience)
      : venue_(venue), self_(self), seat_(venue.node(self).seat), exchange_(exchange), patience_(patience) {}

  // What the state still needs of this voter. Only a member of the crew deals, confirms and reveals.
  Work review(const State& state, const Place& place, bool in_crew, Time now);
  // Null unless it holds the chosen key.
  [[nodiscard]] const Secret* secret(const KeyId& id) const;

 private:
  Secret pad(const State& state, const KeyId& id, const PublicKey& key, NodeId from, NodeId to);
  const Secret* open(const State& state, const KeyId& id, const CommitteeKey::Deal& deal);
  [[nodiscard]] Secret own_deal(const KeyId& id) const;
  Holding holding(const State& state, const KeyId& id, const Secret& secret, const CommitteeKey::Deal& deal,
                  const NodeSet& asking, const NodeSet& voters);
  void review_key(const State& state, const KeyId& id, const NodeSet& voters, bool in_crew, Time now,
                  Work& work);

  const Venue& venue_;
  NodeId self_;
  Seat seat_;
  Secret exchange_;
  Duration patience_;
  std::map<NodeId, Secret> pairwise_;
  std::map<std::pair<KeyId, PublicKey>, Secret> opened_;
  std::map<std::pair<KeyId, PublicKey>, size_t> tried_;  // wraps
  std::map<KeyId, Secret> chosen_;
  std::map<KeyId, Time> wanted_since_;
};

}  // namespace sunbook::chain
