#include "protocol/consensus_terms.hpp"

#include <fmt/format.h>

namespace sunbook {

std::span<const Knob<SumeragiParameters>> sumeragi_knobs() {
  using P = SumeragiParameters;
  constexpr u64 year_ms = u64{366} * 86'400'000;
  // A Tune names one by its place, so only ever add at the end.
  static constexpr auto knobs = std::to_array<Knob<P>>({
      {"block_time_ms", &P::block_time_ms, 1, 60'000},
      {"min_finality_ms", &P::min_finality_ms, 1, 60'000},
      {"collectors.k", &P::collectors, 1, 254},
      {"collectors.redundant_send_r", &P::redundant_collectors, 1, 254},
      {"advanced.pacing_governor.window_blocks", &P::window_blocks, 2, 100'000},
      {"advanced.pacing_governor.view_change_pressure_permille", &P::view_change_pressure, 1, 100'000},
      {"advanced.pacing_governor.view_change_clear_permille", &P::view_change_clear, 0, 100'000},
      {"advanced.pacing_governor.commit_spacing_pressure_permille", &P::spacing_pressure, 1, 100'000},
      {"advanced.pacing_governor.commit_spacing_clear_permille", &P::spacing_clear, 0, 100'000},
      {"advanced.pacing_governor.step_up_bps", &P::step_up_bps, 1, 100'000},
      {"advanced.pacing_governor.step_down_bps", &P::step_down_bps, 1, 100'000},
      {"advanced.pacing_governor.min_factor_bps", &P::min_factor_bps, 10'000, 1'000'000},
      {"advanced.pacing_governor.max_factor_bps", &P::max_factor_bps, 10'000, 1'000'000},
      {"npos.period_ms", &P::period_ms, 100, year_ms},
      {"npos.vrf.commit_window_ms", &P::commit_window_ms, 1, year_ms},
      {"npos.vrf.reveal_window_ms", &P::reveal_window_ms, 1, year_ms},
      {"npos.election.max_validators", &P::max_validators, 4, 254},
      {"npos.election.min_self_bond", &P::min_self_bond, 1, most_stake},
      {"npos.election.max_nominator_concentration_pct", &P::nominator_pct, 0, 100},
      {"npos.election.seat_band_pct", &P::seat_band_pct, 0, 100},
      {"npos.election.max_entity_correlation_pct", &P::entity_pct, 0, 100},
      {"npos.reconfig.evidence_horizon_ms", &P::evidence_horizon_ms, 1, year_ms},
      {"npos.reconfig.activation_lag_ms", &P::activation_lag_ms, 1, year_ms},
      {"npos.reconfig.slashing_delay_ms", &P::slashing_delay_ms, 1, year_ms},
      {"npos.reconfig.slash_ppm", &P::slash_ppm, 0, 1'000'000},
  });
  static_assert(knobs.size() * sizeof(u64) == sizeof(P));
  return knobs;
}

std::optional<std::string> find_fault(const SumeragiParameters& parameters) {
  using P = SumeragiParameters;
  const auto knobs = sumeragi_knobs();
  for (const auto& [key, field, least, most] : knobs) {
    if (parameters.*field < least || parameters.*field > most)
      return fmt::format("sumeragi.{} must be from {} to {}", key, least, most);
  }
  const auto key_of = [&](u64 P::* field) { return std::ranges::find(knobs, field, &Knob<P>::field)->key; };
  for (const auto& [low, high] : {std::pair{&P::min_finality_ms, &P::block_time_ms},
                                  {&P::view_change_clear, &P::view_change_pressure},
                                  {&P::spacing_clear, &P::spacing_pressure},
                                  {&P::min_factor_bps, &P::max_factor_bps},
                                  {&P::activation_lag_ms, &P::period_ms}}) {
    if (parameters.*low > parameters.*high)
      return fmt::format("sumeragi.{} must not be above sumeragi.{}", key_of(low), key_of(high));
  }
  if (parameters.commit_window_ms + parameters.reveal_window_ms > parameters.period_ms)
    return "sumeragi.npos.period_ms must not be below its commit and reveal windows together";
  return std::nullopt;
}

}  // namespace sunbook
