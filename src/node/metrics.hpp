#pragma once

#include "node/report.hpp"

namespace sunbook {

struct ChainReport {
  struct Gauges {
    u64 commit_height{};  // of the latest state commit that is certified
    u64 uncertified_commits{};
    u64 sessions{};     // that have not ended
    u64 withdrawals{};  // that wait
    u64 timelocked{};
    u64 jailed{};
    u64 unbonded{};            // operators with less than their bond
    u64 anchor_age_seconds{};  // since its cut, or before any anchor since the first post's
    u64 mempool_items{};
  };
  struct Counters {
    u64 items{};  // of accounts and sessions
    u64 deposits{};
    u64 proposals{};
    u64 convictions{};
  };

  // All but the mempool's size, which the log part knows.
  static ChainReport of(const chain::State& state);

  Gauges gauges;
  Counters counters;
};

// In Prometheus's text format.
std::string metrics_text(const Venue& venue, const NodeReport& report,
                         const std::optional<ChainReport>& chained, const SumeragiReport& voting);

}  // namespace sunbook
