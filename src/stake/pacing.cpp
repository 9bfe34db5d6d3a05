#include "stake/pacing.hpp"

#include "protocol/timing.hpp"

namespace sunbook::stake {

void Pacing::follow(const SumeragiParameters& parameters, u64 view, Time time) {
  if (since == Time{}) {
    since = time;
    return;
  }
  views += view;
  if (++blocks < parameters.window_blocks) return;
  const u64 now = factor(parameters);
  // An idle venue's blocks are that far apart through no fault.
  const Duration target = std::max(millis(parameters.block_time_ms) * now / 10'000, idle_block_interval);
  const u64 view_pressure = views * 1000 / blocks;
  const u64 spacing = (time - since).value / blocks / (target.value / 1000);
  u64 next = now;
  if (view_pressure > parameters.view_change_pressure || spacing > parameters.spacing_pressure) {
    next += parameters.step_up_bps;
  } else if (view_pressure <= parameters.view_change_clear && spacing <= parameters.spacing_clear) {
    next -= std::min(next, parameters.step_down_bps);
  }
  *this = {.factor_bps = next, .since = time};
}

}  // namespace sunbook::stake
