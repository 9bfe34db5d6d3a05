#pragma once

#include "node/log_part.hpp"

namespace sunbook {

struct StateGauges {
  u64 final_height{};
  u64 final_block{};
  u64 tenure{};
  u64 resting_orders{};
  u64 accounts{};
  u64 unapplied_bytes{};
};

// In Prometheus's text format. Each field is a metric of the same name.
std::string metrics_text(const StateGauges& state, const LogCounters& log,
                         const SequencerCounters& sequencer);

}  // namespace sunbook
