// The published rule by which operators are expected to jail one of their number. Nothing enforces it.
#pragma once

#include "chain/state.hpp"

namespace sunbook::chain {

struct FairnessRecord {
  static constexpr u32 epochs_counted = 5;

  u32 sequenced{};  // of the operator's last epochs that are over, up to that many
  u32 flagged{};    // those in which two members flagged its delay skew or its inversions

  [[nodiscard]] bool calls_for_jail() const { return flagged >= 3; }
};

// `owner` is an operator's place in the state's list.
FairnessRecord fairness_record(const State& state, u8 owner);

}  // namespace sunbook::chain
