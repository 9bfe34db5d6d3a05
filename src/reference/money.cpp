#include "reference/money.hpp"

namespace sunbook::reference {

Amount quote_amount(const BookSpec& spec, Ticks price, Lots qty) {
  return {u128{spec.tick_value} * price.value * qty.value};
}

Amount base_amount(const BookSpec& spec, Lots qty) { return {spec.lot_size.value * qty.value}; }

Amount fee_on(Amount value, u32 ppm) {
  // The whole millions are taken apart, because value times ppm need not fit in 128 bits.
  const u128 millions = value.value / million;
  const u128 rest = value.value % million;
  return {millions * ppm + (rest * ppm + million - 1) / million};
}

AssetId asset_spent(const BookSpec& spec, Side side) { return side == Side::buy ? spec.quote : spec.base; }

Amount reserve_of(const BookSpec& spec, const OrderRow& order) {
  if (order.flags.side() == Side::sell) return base_amount(spec, order.open);
  const Amount cost = quote_amount(spec, order.price, Lots{1});
  const Amount per_lot = cost + fee_on(cost, std::max(spec.maker_fee_ppm, spec.taker_fee_ppm));
  return {per_lot.value * order.open.value};
}

}  // namespace sunbook::reference
