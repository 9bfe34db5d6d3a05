#include "consensus/sumeragi/pacemaker.hpp"

namespace sunbook::sumeragi {

Duration timeout_of(Stage stage, const SumeragiParameters& parameters, const Tuning& tuning, u64 pacing_bps) {
  // By stage: what overrides it, and its thousandths of the block time.
  const std::array<std::pair<u64, u64>, stage_count> rules{{{tuning.propose_ms, 350},
                                                            {tuning.da_ms, 750},
                                                            {tuning.prevote_ms, 450},
                                                            {tuning.precommit_ms, 550},
                                                            {tuning.aggregator_ms, 120},
                                                            {tuning.commit_ms, 850},
                                                            {0, 1000}}};
  const auto [set_ms, share] = rules[std::to_underlying(stage)];
  if (set_ms != 0) return millis(set_ms);
  return std::max(micros(parameters.block_time_ms * share) * pacing_bps / 10'000,
                  millis(parameters.min_finality_ms));
}

void Pacemaker::begin_slot(u64 pacing_bps) {
  pacing_bps_ = pacing_bps;
  timeouts_ = 0;
  slot_since_ = never;
  begin_view();
}

void Pacemaker::reach(Stage stage, Time now) {
  if (stage_ >= stage) return;
  if (stage_) record(*stage_, now - since_, now);
  stage_ = stage;
  since_ = put_off_to_ = now;
  slot_since_ = std::min(slot_since_, now);
}

void Pacemaker::finish(Time now) {
  record(Stage::commit, now - since_, now);
  record(Stage::pipeline_total, now - slot_since_, now);
}

void Pacemaker::record(Stage stage, Duration span, Time now) {
  setup_.telemetry->stages[std::to_underlying(stage)].add(span);
  const bool awaits_votes = stage == Stage::collect_prevote || stage == Stage::collect_precommit;
  if (awaits_votes && span > millis(setup_.tuning.latency_alert_ms)) strain(now);
}

void Pacemaker::note_missing_payload(Time now) {
  if (now >= burst_until_) {
    burst_ = 0;
    burst_until_ = now + millis(setup_.tuning.cooldown_ms);
  }
  if (++burst_ >= setup_.tuning.missing_burst) strain(now);
}

void Pacemaker::strain(Time now) {
  if (!setup_.tuning.adaptive) return;
  if (!is_strained(now)) ++setup_.telemetry->counters.adaptive_activations;
  strained_until_ = now + millis(setup_.tuning.cooldown_ms);
}

void Pacemaker::put_off(Time now) {
  put_off_to_ = std::max(put_off_to_, std::min(now, since_ + timeout(Stage::commit)));
}

Duration Pacemaker::timeout(Stage stage) const {
  return timeout_of(stage, setup_.parameters, setup_.tuning, pacing_bps_) * backoff();
}

Time Pacemaker::deadline() const {
  if (!stage_ || stage_ == Stage::commit) return never;
  return put_off_to_ + timeout(*stage_) + millis(is_strained(since_) ? setup_.tuning.extra_ms : 0);
}

}  // namespace sunbook::sumeragi
