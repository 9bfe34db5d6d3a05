#include "gateway/spot_views.hpp"

namespace sunbook {
namespace {

std::string_view status_of(const OrderInfo& order) {
  if (!order.open.zero()) return order.filled.zero() ? "NEW" : "PARTIALLY_FILLED";
  switch (order.ending) {
    case Cause::none: return order.ended_in_gap() ? "UNKNOWN" : "FILLED";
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
    case OrderStep::busted: return "TRADE_BUST";
    case OrderStep::amended: return "REPLACED";
    default: return execution.order.ending == Cause::stp ? "TRADE_PREVENTION" : status_of(execution.order);
  }
}

std::string limit_of(const Instrument& book, const OrderInfo& order, const Label& label) {
  return book.price(label.is_market ? Ticks{} : order.price);
}

}  // namespace

JsonText order_view(const Instrument& book, const OrderInfo& order, const Label& label) {
  JsonText view;
  view.add("symbol", book.symbol);
  view.add("orderId", order.number);
  view.add("orderListId", -1);
  view.add("clientOrderId", label.name);
  view.add("price", limit_of(book, order, label));
  view.add("origQty", book.quantity(order.total.value));
  view.add("executedQty", book.quantity(order.filled.value));
  view.add("cummulativeQuoteQty", book.value(order.turnover));
  view.add("origQuoteOrderQty", "0");
  view.add("stopPrice", "0");
  view.add("icebergQty", "0");
  view.add("status", status_of(order));
  view.add("timeInForce", tif_names[static_cast<size_t>(order.flags.tif())]);
  view.add("type", type_of(order, label));
  view.add("side", side_names[static_cast<size_t>(order.flags.side())]);
  view.add("time", in_ms(order.created_us));
  view.add("updateTime", in_ms(order.updated_us));
  view.add("workingTime", in_ms(order.created_us));
  view.add("isWorking", true);
  view.add("selfTradePreventionMode", self_trade_names[static_cast<size_t>(order.flags.stp())]);
  return view;
}

JsonText fill_view(const Instrument& book, const Fill& fill) {
  JsonText view;
  view.add("price", book.price(fill.price));
  view.add("qty", book.quantity(fill.lots.value));
  view.add("commission", book.in_quote(fill.fee));
  view.add("commissionAsset", book.quote.symbol.view());
  return view;
}

JsonText execution_event(const Instrument& book, const Execution& execution, const Label& label,
                         std::string_view old_name) {
  const auto& [step, order, fill] = execution;
  const bool trades = step == OrderStep::filled || step == OrderStep::busted;
  JsonText event;
  event.add("e", "executionReport");
  event.add("E", in_ms(order.updated_us));
  event.add("T", in_ms(order.updated_us));
  event.add("s", book.symbol);
  event.add("c", label.name);
  const bool is_change = step == OrderStep::amended || step == OrderStep::ended;
  event.add("C", old_name.empty() && is_change ? label.name : old_name);
  event.add("S", side_names[static_cast<size_t>(order.flags.side())]);
  event.add("o", type_of(order, label));
  event.add("f", tif_names[static_cast<size_t>(order.flags.tif())]);
  event.add("q", book.quantity(order.total.value));
  event.add("p", limit_of(book, order, label));
  event.add("P", "0");
  event.add("F", "0");
  event.add("Q", "0");
  event.add("g", -1);
  event.add("x", step_of(execution));
  event.add("X", status_of(order));
  event.add("r", "NONE");
  event.add("i", order.number);
  event.add("l", book.quantity(fill.lots.value));
  event.add("L", book.price(fill.price));
  event.add("Y", book.value(u128{fill.price.value} * fill.lots.value));
  event.add("z", book.quantity(order.filled.value));
  event.add("Z", book.value(order.turnover));
  event.add("n", book.in_quote(fill.fee));
  trades ? event.add("N", book.quote.symbol.view()) : event.add_json("N", "null");
  trades ? event.add("t", fill.trade) : event.add("t", -1);
  event.add("w", !order.open.zero());
  event.add("m", trades && fill.part != Cause::taker);
  event.add("M", false);
  event.add("O", in_ms(order.created_us));
  event.add("W", in_ms(order.created_us));
  event.add("V", self_trade_names[static_cast<size_t>(order.flags.stp())]);
  return event;
}

JsonText print_view(const Instrument& book, const Print& print) {
  JsonText view;
  view.add("p", book.price(print.price)).add("q", book.quantity(print.lots.value));
  view.add("T", in_ms(print.time_us)).add("m", print.taker != Side::buy).add("M", true);
  if (print.busted) view.add("isBusted", true);
  return view;
}

JsonText aggregate_view(const Instrument& book, const Print& print) {
  return print_view(book, print).add("a", print.number).add("f", print.number).add("l", print.number);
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
