#include "gateway/spot_views.hpp"

namespace sunbook {
namespace {

std::string_view status_of(const OrderInfo& order) {
  if (!order.open.zero()) return order.filled.zero() ? "NEW" : "PARTIALLY_FILLED";
  switch (order.ending) {
    case Cause::none: return order.filled == order.total ? "FILLED" : "UNKNOWN";
    case Cause::stp: return "EXPIRED_IN_MATCH";
    case Cause::ioc:
    case Cause::auction:
    case Cause::expired: return "EXPIRED";
    default: return "CANCELED";
  }
}

std::string_view type_of(const OrderInfo& order, const Label& label) {
  if (label.is_market) return "MARKET";
  return order.flags.post_only() ? "LIMIT_MAKER" : "LIMIT";
}

std::string_view step_of(const Execution& execution) {
  switch (execution.step) {
    case OrderStep::entered: return "NEW";
    case OrderStep::filled: return "TRADE";
    case OrderStep::amended: return "REPLACED";
    default: return execution.order.ending == Cause::stp ? "TRADE_PREVENTION" : status_of(execution.order);
  }
}

std::string limit_of(const Instrument& book, const OrderInfo& order, const Label& label) {
  return book.price(label.is_market ? Ticks{} : order.price);
}

}  // namespace

Json json_object(size_t members) {
  Json object = Json::object();
  object.get_ref<Json::object_t&>().reserve(members);
  return object;
}

Json order_view(const Instrument& book, const OrderInfo& order, const Label& label) {
  Json view = json_object(24);
  view["symbol"] = book.symbol;
  view["orderId"] = order.number;
  view["orderListId"] = -1;
  view["clientOrderId"] = label.name;
  view["price"] = limit_of(book, order, label);
  view["origQty"] = book.quantity(order.total.value);
  view["executedQty"] = book.quantity(order.filled.value);
  view["cummulativeQuoteQty"] = book.value(order.turnover);
  view["status"] = status_of(order);
  view["timeInForce"] = tif_names[static_cast<size_t>(order.flags.tif())];
  view["type"] = type_of(order, label);
  view["side"] = side_names[static_cast<size_t>(order.flags.side())];
  view["time"] = in_ms(order.created_us);
  view["updateTime"] = in_ms(order.updated_us);
  view["workingTime"] = in_ms(order.created_us);
  view["isWorking"] = true;
  view["selfTradePreventionMode"] = self_trade_names[static_cast<size_t>(order.flags.stp())];
  return view;
}

Json fill_view(const Instrument& book, const Fill& fill) {
  Json view = json_object(12);
  view["price"] = book.price(fill.price);
  view["qty"] = book.quantity(fill.lots.value);
  view["commission"] = book.in_quote(fill.fee);
  view["commissionAsset"] = book.quote.symbol.view();
  return view;
}

Json execution_event(const Instrument& book, const Execution& execution, const Label& label) {
  const auto& [step, order, fill] = execution;
  const bool trades = step == OrderStep::filled;
  Json event = json_object(32);
  event["e"] = "executionReport";
  event["E"] = event["T"] = in_ms(order.updated_us);
  event["s"] = book.symbol;
  event["c"] = label.name;
  event["C"] = step == OrderStep::ended ? label.name : "";
  event["S"] = side_names[static_cast<size_t>(order.flags.side())];
  event["o"] = type_of(order, label);
  event["f"] = tif_names[static_cast<size_t>(order.flags.tif())];
  event["q"] = book.quantity(order.total.value);
  event["p"] = limit_of(book, order, label);
  event["P"] = event["F"] = event["Q"] = "0";
  event["g"] = -1;
  event["x"] = step_of(execution);
  event["X"] = status_of(order);
  event["r"] = "NONE";
  event["i"] = order.number;
  event["l"] = book.quantity(fill.lots.value);
  event["L"] = book.price(fill.price);
  event["Y"] = book.value(u128{fill.price.value} * fill.lots.value);
  event["z"] = book.quantity(order.filled.value);
  event["Z"] = book.value(order.turnover);
  event["n"] = book.in_quote(fill.fee);
  event["N"] = trades ? Json(book.quote.symbol.view()) : Json();
  event["t"] = trades ? Json(fill.trade) : Json(-1);
  event["w"] = !order.open.zero();
  event["m"] = trades && fill.part != Cause::taker;
  event["O"] = in_ms(order.created_us);
  event["V"] = self_trade_names[static_cast<size_t>(order.flags.stp())];
  return event;
}

Json aggregate_view(const Instrument& book, const Print& print) {
  Json view = json_object(12);
  view["a"] = view["f"] = view["l"] = print.number;
  view["p"] = book.price(print.price);
  view["q"] = book.quantity(print.lots.value);
  view["T"] = in_ms(print.time_us);
  view["m"] = print.taker != Side::buy;
  view["M"] = true;
  return view;
}

std::array<std::string, 4> best_prices(const Instrument& book, const FeedBooks& books) {
  std::array<std::string, 4> best;
  for (const Side side : {Side::buy, Side::sell}) {
    const FeedBooks::Levels& levels = books[book.id][side];
    best[2 * static_cast<size_t>(side)] = book.price(levels.empty() ? Ticks{} : levels.begin()->first);
    best[2 * static_cast<size_t>(side) + 1] = book.quantity(levels.empty() ? 0 : levels.begin()->second.lots);
  }
  return best;
}

Json error_view(const ApiError& error) {
  Json view{{"code", error.code}, {"msg", error.text}};
  if (!error.data.empty()) view["data"] = Json::parse(error.data);
  return view;
}

}  // namespace sunbook
