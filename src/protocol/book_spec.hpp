// The terms of assets and books.
#pragma once

#include "core/bytes.hpp"

namespace sunbook {

using Symbol = FixedText<16>;

inline constexpr u32 million = 1'000'000;
inline constexpr u32 default_band = 4096;
inline constexpr u32 max_band = 65'536;
inline constexpr u8 max_decimals = 30;
// With these bounds no price, quantity and fee can overflow an Amount.
inline constexpr u64 max_tick_value = u64{1} << 62U;
inline constexpr Amount max_lot_size{u128{1} << 95U};

struct BookLimits {
  Lots max_qty{~u32{0}};
  u32 collar_ppm{};  // how far a price may be from the last trade's; 0 for any distance
  bool operator==(const BookLimits&) const = default;
};

struct BookSpec {
  AssetId base;
  AssetId quote;
  Amount lot_size{1};  // base units in a lot
  u64 tick_value = 1;  // quote units that one lot costs at a price of one tick
  u32 maker_fee_ppm{};
  u32 taker_fee_ppm{};
  AccountId fee_account;
  u32 band = default_band;  // ticks on each side of an auction's reference price
  BookLimits limits;
  bool operator==(const BookSpec&) const = default;
};

}  // namespace sunbook
