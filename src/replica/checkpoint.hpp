#pragma once

#include "protocol/state_commit.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// All that a replica is at one height. Voters sign one for each second of log time.
struct Checkpoint {
  static constexpr std::string_view context = "sunbook v1 checkpoint";
  Tip tip;
  Hash state_root{};
  Hash answers{};                            // of the records and receipts that clients may still ask for
  std::optional<chain::StateCommit> commit;  // a chain's latest
};

CheckpointId id_of(const Venue& venue, const Checkpoint& checkpoint);

// A snapshot begins with one.
struct CertifiedCheckpoint {
  Checkpoint checkpoint;
  std::vector<VoterSignature> signatures;
};

}  // namespace sunbook
