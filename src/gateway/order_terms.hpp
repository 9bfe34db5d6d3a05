// From an order as a trader states it to the venue's message. All of these throw ApiError.
#pragma once

#include "gateway/api_error.hpp"
#include "gateway/mirror.hpp"

namespace sunbook {

struct OrderTerms {
  const Instrument& book;
  OrderFlags flags;
  std::optional<Decimal> price;  // none for a market order
  std::optional<Decimal> quantity;
  std::optional<Decimal> quote_quantity;  // in its place, for a market order
};

Ticks price_in(const Instrument& book, Decimal price);
Lots quantity_in(const Instrument& book, Decimal quantity);

// The venue has only limit orders, so a market order becomes one that goes out at once, priced from the book.
Message message_for(const OrderTerms& terms, AccountId account, const Mirror& mirror);

}  // namespace sunbook
