// The governor that lengthens Sumeragi's timeouts while views fail or blocks come late, and shortens them
// again.
#pragma once

#include "protocol/consensus_terms.hpp"

namespace sunbook::stake {

struct Pacing {
  u64 factor_bps{};  // 0 for the least
  // Of the window so far.
  u64 blocks{};
  u64 views{};
  Time since;

  [[nodiscard]] u64 factor(const SumeragiParameters& parameters) const {
    return std::clamp(factor_bps, parameters.min_factor_bps, parameters.max_factor_bps);
  }
  // For a final block that was built in that view, and the log's time with it.
  void follow(const SumeragiParameters& parameters, u64 view, Time time);
};

}  // namespace sunbook::stake
