// What orders and fills cost.
#pragma once

#include "protocol/state.hpp"

namespace sunbook::reference {

// What some lots are worth in the quote asset, and how much of the base asset they are.
Amount quote_amount(const BookSpec& spec, Ticks price, Lots qty);
Amount base_amount(const BookSpec& spec, Lots qty);

// Rounded up.
Amount fee_on(Amount value, u32 ppm);

// The asset that an order pays with, and how much of it the order's open quantity holds back.
AssetId asset_spent(const BookSpec& spec, Side side);
Amount reserve_of(const BookSpec& spec, const OrderRow& order);

}  // namespace sunbook::reference
