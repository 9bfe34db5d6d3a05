// What a book's orders reserve, and what its fills cost.
#pragma once

#include "protocol/transaction.hpp"

namespace sunbook {

// A rate in millionths of a trade's value, rounded up. It is split in advance, since dividing 128 bits is
// slow.
class Fee {
 public:
  Fee() = default;
  Fee(u64 tick_value, u32 ppm)
      : whole_(static_cast<u64>(u128{tick_value} * ppm / million)),
        part_(static_cast<u64>(u128{tick_value} * ppm % million)) {}

  // On one lot at that price.
  [[nodiscard]] u64 whole_per_tick() const { return whole_; }
  [[nodiscard]] u64 remainder(Ticks price) const { return (part_ * price.value + (million - 1)) / million; }

  [[nodiscard]] Amount on(Ticks price, Lots lots) const {
    const u64 tick_lots = u64{price.value} * lots.value;
    const u64 rest =
        part_ * (tick_lots / million) + (part_ * (tick_lots % million) + (million - 1)) / million;
    return {u128{whole_} * tick_lots + rest};
  }

 private:
  u64 whole_ = 0;
  u64 part_ = 0;
};

// How far from the last trade a price may be.
constexpr u64 collar_reach(Ticks last, u32 ppm) { return u64{last.value} * ppm / million; }

constexpr bool outside_collar(Ticks price, Ticks last, u32 ppm) {
  if (ppm == 0 || last.zero()) return false;
  const u64 distance = (std::max(price, last) - std::min(price, last)).value;
  return distance * million > u64{last.value} * ppm;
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
      fee_ = Fee(spec.tick_value, std::max(spec.maker_fee_ppm, spec.taker_fee_ppm));
      per_tick_ = spec.tick_value + fee_.whole_per_tick();
    }
  }

  [[nodiscard]] AssetId asset() const { return asset_; }

  // The fee is rounded for each lot, so the reserve covers the order however it is split into fills.
  [[nodiscard]] Amount of(Ticks price, Lots lots) const {
    return {(u128{per_tick_} * price.value + fee_.remainder(price) + fixed_.value) * lots.value};
  }

 private:
  Amount fixed_;
  u64 per_tick_ = 0;
  Fee fee_;
  AssetId asset_;
};

}  // namespace sunbook
