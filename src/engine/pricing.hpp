// What a book's orders reserve, and what its fills cost.
#pragma once

#include "protocol/transaction.hpp"

namespace sunbook {

// Rounded up.
inline Amount fee_on(Amount value, u32 ppm) {
  // Dividing 128 bits is slow, and few trades are that large.
  if (value.value >> 44U == 0) return {(static_cast<u64>(value.value) * ppm + (million - 1)) / million};
  return {value.value / million * ppm + (value.value % million * ppm + (million - 1)) / million};
}

// One side of a book. Both sides share a formula, which spares a branch that cannot be predicted.
class Collateral {
 public:
  Collateral(const BookSpec& spec, Side side) {
    if (side == Side::sell) {
      asset_ = spec.base;
      fixed_ = spec.lot_size;
    } else {
      asset_ = spec.quote;
      per_tick_ = spec.tick_value;
      fee_ppm_ = std::max(spec.maker_fee_ppm, spec.taker_fee_ppm);
    }
  }

  [[nodiscard]] AssetId asset() const { return asset_; }

  // The fee is rounded for each lot, so the reserve covers the order however it is split into fills.
  [[nodiscard]] Amount of(Ticks price, Lots lots) const {
    const Amount cost{u128{per_tick_} * price.value};
    return {(fixed_ + cost + fee_on(cost, fee_ppm_)).value * lots.value};
  }

 private:
  Amount fixed_;
  u64 per_tick_ = 0;
  u32 fee_ppm_ = 0;
  AssetId asset_;
};

}  // namespace sunbook
