#include "gateway/fix_messages.hpp"

#include <fmt/format.h>

namespace sunbook::fix {
namespace {

namespace tag = FIX::FIELD;

// In the order of the venue's own enums.
constexpr std::string_view sides = "12";
constexpr std::string_view times_in_force = "10343";
constexpr std::string_view self_trade_modes = "NOBA";

constexpr int unsupported_code = -1106;

ApiError bad_value(int number, int code = -1100) {
  return {code, fmt::format("Tag {} is missing, or has a value that this venue does not take.", number)};
}

size_t choice_in(const FIX::Message& message, int number, std::string_view choices,
                 std::string_view usual = "") {
  const std::string value = message.isSetField(number) ? message.getField(number) : std::string(usual);
  if (value.size() != 1 || !choices.contains(value)) throw bad_value(number, unsupported_code);
  return choices.find(value);
}

char type_of(const Execution& execution) {
  switch (execution.step) {
    case OrderStep::entered: return FIX::ExecType_NEW;
    case OrderStep::filled: return FIX::ExecType_TRADE;
    case OrderStep::busted: return FIX::ExecType_TRADE_CANCEL;
    case OrderStep::amended: return FIX::ExecType_REPLACED;
    default: return execution.order.ending == Cause::expired ? FIX::ExecType_EXPIRED : FIX::ExecType_CANCELED;
  }
}

int reason_for(const ApiError& why) {
  if (why.code == ApiError::unknown_symbol().code) return FIX::OrdRejReason_UNKNOWN_SYMBOL;
  if (why.text == ApiError::duplicate().text) return FIX::OrdRejReason_DUPLICATE_ORDER;
  if (why.text == ApiError::of(Reason::book_halted, {}).text) return FIX::OrdRejReason_EXCHANGE_CLOSED;
  if (why.code == ApiError::unknown_order().code) return FIX::OrdRejReason_UNKNOWN_ORDER;
  if (why.code == unsupported_code) return FIX::OrdRejReason_UNSUPPORTED_ORDER_CHARACTERISTIC;
  if (why.text == ApiError::of(Reason::order_too_large, {}).text) return FIX::OrdRejReason_INCORRECT_QUANTITY;
  return FIX::OrdRejReason_OTHER;
}

}  // namespace

std::span<const std::string> other_types() {
  static const std::vector<std::string> types = [] {
    std::vector<std::string> all;
    for (const char type : std::string_view("67CEJKLMNPQRSTVWXYZabcdefghiklmnopstuvwxyz"))
      all.emplace_back(1, type);
    for (char second = 'A'; second <= 'Z'; ++second) all.push_back({'A', second});
    for (char second = 'A'; second <= 'H'; ++second) all.push_back({'B', second});
    return all;
  }();
  return types;
}

std::string text_in(const FIX::FieldMap& message, int number) {
  return message.isSetField(number) ? message.getField(number) : "";
}

std::string name_in(const FIX::Message& message, int number) {
  std::string name = text_in(message, number);
  if (name.empty() || name.size() > 64 ||
      !std::ranges::all_of(name, [](char c) { return c >= ' ' && c <= '~'; }))
    throw ApiError(-1100, fmt::format("Tag {} must be 1 to 64 printable ASCII characters.", number));
  return name;
}

const Instrument& book_in(const FIX::Message& message, const Catalog& catalog) {
  const Instrument* book = catalog.find(text_in(message, tag::Symbol));
  if (book == nullptr) throw ApiError::unknown_symbol();
  return *book;
}

Decimal decimal_in(const FIX::Message& message, int number) {
  const std::string text = text_in(message, number);
  const auto value = text.size() <= 80 ? parse_decimal(text) : std::nullopt;
  if (!value) throw bad_value(number);
  return *value;
}

OrderTerms terms_in(const FIX::Message& order, const Catalog& catalog) {
  // Each would make it another kind of order than the one that the venue would run.
  for (const int number : {tag::StopPx, tag::MinQty, tag::MaxFloor, tag::MaxShow, tag::ExpireTime,
                           tag::ExpireDate, tag::EffectiveTime, tag::PegOffsetValue, tag::DiscretionInst}) {
    if (order.isSetField(number))
      throw ApiError(unsupported_code, fmt::format("Tag {} is not supported.", number));
  }
  const bool is_market = choice_in(order, tag::OrdType, "12") == 0;
  const bool post_only =
      order.isSetField(tag::ExecInst) && choice_in(order, tag::ExecInst, is_market ? "" : "6") == 0;
  OrderTerms terms{
      .book = book_in(order, catalog),
      .flags = OrderFlags::of(
          static_cast<Side>(choice_in(order, tag::Side, sides)),
          static_cast<TimeInForce>(choice_in(order, tag::TimeInForce, times_in_force, "0")), post_only,
          static_cast<SelfTrade>(choice_in(order, self_trade_tag, self_trade_modes, "N")))};
  if (!is_market) terms.price = decimal_in(order, tag::Price);
  if (is_market && !order.isSetField(tag::OrderQty)) {
    terms.quote_quantity = decimal_in(order, tag::CashOrderQty);
  } else {
    terms.quantity = decimal_in(order, tag::OrderQty);
  }
  return terms;
}

Message replace_in(const FIX::Message& request, const Catalog& catalog, OrderFlags flags) {
  const OrderTerms terms = terms_in(request, catalog);
  if (!terms.price || (request.isSetField(tag::TimeInForce) && terms.flags.tif() != flags.tif()) ||
      (terms.flags.post_only() && !flags.post_only()) ||
      (request.isSetField(self_trade_tag) && terms.flags.stp() != flags.stp()))
    throw ApiError(unsupported_code, "A replace can change only the price and the quantity.");
  return Message::replace({}, price_in(terms.book, *terms.price),
                          quantity_in(terms.book, terms.quantity.value()));
}

Draft news(std::string_view headline, std::string_view text) {
  return Draft(FIX::MsgType_News)
      .add(tag::Headline, headline)
      .add_number(tag::LinesOfText, 1)
      .add(tag::Text, text);
}

std::string exec_id(ExecutionId id) { return fmt::format("{}-{}", id.height.value, id.index); }

std::string side_text(Side side) { return {sides[static_cast<size_t>(side)]}; }

char status_of(const OrderInfo& order) {
  if (!order.open.zero()) return order.filled.zero() ? FIX::OrdStatus_NEW : FIX::OrdStatus_PARTIALLY_FILLED;
  if (order.filled == order.total) return FIX::OrdStatus_FILLED;
  if (order.ended_in_gap()) return FIX::OrdStatus_DONE_FOR_DAY;
  return order.ending == Cause::expired ? FIX::OrdStatus_EXPIRED : FIX::OrdStatus_CANCELED;
}

Draft order_report(const Instrument& book, const OrderInfo& order, const Label& label) {
  Draft report(FIX::MsgType_ExecutionReport);
  report.add(tag::AvgPx, book.mean_price(order.turnover, order.filled.value));
  report.add(tag::ClOrdID, label.name);
  report.add(tag::CumQty, book.quantity(order.filled.value));
  report.add_number(tag::OrderID, order.number);
  report.add(tag::OrderQty, book.quantity(order.total.value));
  report.add(tag::OrdStatus, status_of(order));
  report.add(tag::OrdType, label.is_market ? FIX::OrdType_MARKET : FIX::OrdType_LIMIT);
  if (!label.is_market && book.tick) report.add(tag::Price, book.price(order.price));
  report.add(tag::Side, side_text(order.flags.side()));
  report.add(tag::Symbol, book.pair);
  report.add(tag::TimeInForce, times_in_force[static_cast<size_t>(order.flags.tif())]);
  report.add_time(tag::TransactTime, order.updated_us);
  report.add(tag::LeavesQty, book.quantity(order.open.value));
  if (order.ended_in_gap())
    report.add(tag::Text,
               "It ended in a part of the log that the gateway skipped, and may have filled further.");
  return report;
}

Draft execution_report(const Instrument& book, const Execution& execution, const Label& label) {
  const auto& [step, order, fill] = execution;
  Draft report = order_report(book, order, label);
  report.add(tag::ExecType, type_of(execution));
  if (step == OrderStep::ended) report.add(tag::Text, name_of(order.ending));
  if (step == OrderStep::busted) report.add(tag::ExecRefID, exec_id(fill.told));
  if (step != OrderStep::filled && step != OrderStep::busted) return report;
  report.add(tag::Commission, book.in_quote(fill.fee));
  report.add(tag::CommType, FIX::CommType_ABSOLUTE);
  report.add(tag::LastPx, book.price(fill.price));
  report.add(tag::LastQty, book.quantity(fill.lots.value));
  report.add(tag::CommCurrency, book.quote.symbol.view());
  report.add_number(tag::SecondaryExecID, fill.trade);
  report.add(tag::LastLiquidityInd, fill.part == Cause::taker ? '2' : '1');
  return report;
}

Draft rejection(const Refused& order, const ApiError& why) {
  Draft report(FIX::MsgType_ExecutionReport);
  const bool is_unknown = why.code == ApiError::outcome_unknown_code;
  for (const int number : {tag::AvgPx, tag::CumQty, tag::LeavesQty}) report.add(number, "0");
  report.add(tag::ClOrdID, order.name);
  report.add(tag::OrderID, "NONE");
  report.add(tag::OrderQty, order.quantity);
  report.add(tag::Side, order.side);
  report.add(tag::Symbol, order.symbol);
  report.add(tag::Text,
             is_unknown ? "The outcome of an order with this ClOrdID is not known yet." : why.text);
  report.add(tag::OrdStatus, is_unknown ? FIX::OrdStatus_PENDING_NEW : FIX::OrdStatus_REJECTED);
  if (!is_unknown) report.add(tag::OrdRejReason, std::to_string(reason_for(why)));
  return report;
}

}  // namespace sunbook::fix
