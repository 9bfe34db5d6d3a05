// What a chain's node tells of its bridge.
#pragma once

#include "node/http.hpp"
#include "replica/replica.hpp"

namespace sunbook {

// All that an operator's bridge process needs to know at each turn.
struct BridgeStatus {
  chain::BridgeState state;
  Time time;         // of the log
  u64 first_post{};  // that the state still has

  std::vector<EvmAddress> signers;         // each operator's key for items
  std::vector<chain::Petition> petitions;  // that are open
};

// Nothing for a target that is not the bridge's.
std::optional<HttpResponse> get_bridge(const Venue& venue, const Replica& replica, std::string_view target);

}  // namespace sunbook
