#pragma once

#include <map>
#include "consensus/sumeragi/telemetry.hpp"
#include "peer/membership.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// Holds the filings that wait for a block, and the latest certified root. It sends on those that came to this
// node first, and makes a voter's own shares of the seed.
class Registrar {
 public:
  Registrar(const PeerContext& context, sumeragi::Counters& counters)
      : context_(context), venue_(context.venue), counters_(counters) {}

  // From a peer.
  void receive(const Filing& filing, const Tip& log);
  // An authentic one that came to this node first. During a handoff it waits.
  Reason file(const Filing& filing, const Tip& log);
  void offer(CertifiedRoot root) { root_ = std::move(root); }
  Time tick(const Tip& log, Time now);

  [[nodiscard]] bool has_work(const Tip& parent) const;
  void fill(const Tip& parent, ConsensusBlock& block) const;
  [[nodiscard]] bool are_authentic(const ConsensusBlock& block) const;

 private:
  struct Waiting {
    Filing filing;
    Time send_at = never;
  };

  [[nodiscard]] Reason screen(const Filing& filing, const Tip& tip) const;
  void share_the_seed(const Tip& log);

  const PeerContext& context_;
  const Venue& venue_;
  sumeragi::Counters& counters_;
  std::map<Hash, Waiting> waiting_;  // by rivalry
  std::optional<CertifiedRoot> root_;
  Height followed_;
};

// What that key commits to or reveals in a period. It follows from the key, so a restart loses nothing.
SignedSeedShare seed_share_of(const Venue& venue, const NodeKeys& keys, NodeId voter, u64 period,
                              SeedStep step);

}  // namespace sunbook
