#include "gateway/api_error.hpp"

namespace sunbook {

ApiError ApiError::of(Reason reason, MessageKind kind) {
  switch (reason) {
    case Reason::insufficient_funds: return {-2010, "Account has insufficient balance for requested action."};
    case Reason::post_only: return {-2010, "Order would immediately match and take."};
    case Reason::fok_unfillable: return {-2010, "The order could not be filled at once and in full."};
    case Reason::auction_phase: return {-2010, "An auction is collecting, and takes no FOK order."};
    case Reason::account_frozen: return {-2010, "This action is disabled on this account."};
    case Reason::book_halted: return {-2010, "Market is closed."};
    case Reason::rate_limited: return {-1015, "Too many new orders.", 429};
    case Reason::bad_tick:
      return {-1013, "Filter failure: PRICE_FILTER. The price is outside the auction's band."};
    case Reason::price_collar: return {-1013, "Filter failure: PERCENT_PRICE"};
    case Reason::order_too_large: return {-1013, "Filter failure: LOT_SIZE"};
    case Reason::too_many_orders: return {-1013, "Filter failure: EXCHANGE_MAX_NUM_ORDERS"};
    case Reason::unknown_order:
    case Reason::unknown_session: return unknown_order();
    default:
      return {kind == MessageKind::cancel ? -2011 : -2010, "The venue refused it: " + reason_text(reason)};
  }
}

ApiError ApiError::outcome_unknown() {
  return {outcome_unknown_code,
          "Timeout waiting for response from backend server. Send status unknown; execution status unknown.",
          504};
}

}  // namespace sunbook
