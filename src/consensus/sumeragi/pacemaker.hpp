#pragma once

#include "consensus/consensus.hpp"
#include "consensus/sumeragi/telemetry.hpp"

namespace sunbook::sumeragi {

// How long each stage may take before any backoff. `commit` is the most that a stage is put off by
// congestion.
Duration timeout_of(Stage stage, const SumeragiParameters& parameters, const Tuning& tuning, u64 pacing_bps);

// Knows which stage a view has reached, and when to give up on it. Without work no timer runs.
class Pacemaker {
 public:
  explicit Pacemaker(const ConsensusSetup& setup) : setup_(setup) {}

  void begin_slot(u64 pacing_bps);
  void begin_view() { stage_.reset(); }
  // Does nothing unless that stage is later than the one reached.
  void reach(Stage stage, Time now);
  // The slot's block is with the host.
  void finish(Time now);
  // For a stage that is slow, and yet under way.
  void put_off(Time now);
  void time_out() { ++timeouts_; }
  void note_missing_payload(Time now);

  [[nodiscard]] std::optional<Stage> stage() const { return stage_; }
  [[nodiscard]] Time since() const { return since_; }
  // `never` while there is nothing to wait for.
  [[nodiscard]] Time deadline() const;
  [[nodiscard]] Duration timeout(Stage stage) const;
  // Doubles after every second timeout of a slot, since one is explained by a dead leader.
  [[nodiscard]] u64 backoff() const { return u64{1} << std::min<u64>(timeouts_ / 2, 6); }
  // Votes then go to more collectors at once, and each stage gets longer.
  [[nodiscard]] bool is_strained(Time now) const { return now < strained_until_; }

 private:
  void record(Stage stage, Duration span, Time now);
  void strain(Time now);

  const ConsensusSetup& setup_;
  u64 pacing_bps_ = 0;
  u64 timeouts_ = 0;
  std::optional<Stage> stage_;
  Time since_;
  Time put_off_to_;
  Time slot_since_ = never;
  Time strained_until_;
  Time burst_until_;
  u64 burst_ = 0;
};

}  // namespace sunbook::sumeragi
