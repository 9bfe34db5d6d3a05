#include "audit/fairness_rule.hpp"

namespace sunbook::chain {

FairnessRecord fairness_record(const State& state, u8 owner) {
  constexpr u8 skew_or_inversions = 0b101;
  FairnessRecord record;
  for (const auto& [epoch, past] : state.epochs.rows() | std::views::reverse) {
    const auto share = std::ranges::find(past.shares, owner, &EpochRecord::Share::owner);
    if (epoch >= state.epoch || share == past.shares.end() || share->blocks == 0) continue;
    const KeyId of{epoch, state.operators[owner].seat};
    const auto flags = [&](Seat reporter) {
      const Fairness* report = state.fairness.find({of, reporter});
      return report != nullptr && (report->flags & skew_or_inversions) != 0;
    };
    if (std::ranges::count_if(all_seats(), flags) >= 2) ++record.flagged;
    if (++record.sequenced == FairnessRecord::epochs_counted) break;
  }
  return record;
}

}  // namespace sunbook::chain
