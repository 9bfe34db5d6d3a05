// A FIX session's requests. What succeeds is reported from the log, so only refusals are answered here.
#include <charconv>

#include "gateway/fix_session.hpp"

namespace sunbook {
namespace {

namespace tag = FIX::FIELD;

// The dictionary requires these.
fix::Refused refused_in(const FIX::Message& request) {
  return {.name = request.getField(tag::ClOrdID),
          .symbol = request.getField(tag::Symbol),
          .side = request.getField(tag::Side)};
}

}  // namespace

std::optional<OrderInfo> FixSession::order_at(OrderPlace place) {
  const auto order = services_.history->order(place);
  return order && order->account == key_.account ? order : std::nullopt;
}

OrderPlace FixSession::place_in(const FIX::Message& request, int name_tag) {
  if (const auto place = services_.broker.locate(key_.account, fix::text_in(request, name_tag)))
    return *place;
  const std::string digits = fix::text_in(request, tag::OrderID);
  u64 number = 0;
  const bool is_number = std::from_chars(digits.data(), digits.data() + digits.size(), number).ptr ==
                         digits.data() + digits.size();
  const auto order = is_number ? services_.history->order(number) : std::nullopt;
  // A native client may have given an ended order's place to another.
  if (!order || order->account != key_.account || order_at(order->place)->number != number)
    throw ApiError::unknown_order();
  return order->place;
}

void FixSession::place(const FIX::Message& request) {
  const auto refuse = [this, order = refused_in(request)](const ApiError& why) { say_rejected(order, why); };
  try {
    services_.guard.charge(key_);
    const OrderTerms terms = fix::terms_in(request, services_.mirror.catalog());
    Errand errand = services_.broker.order_of(key_, terms, fix::name_in(request, tag::ClOrdID));
    errand.done = [refuse](const Handled& handled) {
      if (!handled) refuse(handled.error());
    };
    services_.broker.place(key_, std::move(errand));
  } catch (const ApiError& error) {
    refuse(error);
  }
}

void FixSession::change(const FIX::Message& request, bool replaces) {
  const auto refuse = [this, replaces, name = request.getField(tag::ClOrdID),
                       old_name = request.getField(tag::OrigClOrdID)](const std::optional<OrderPlace>& place,
                                                                      const ApiError& why) {
    const auto order = place ? order_at(*place) : std::nullopt;
    const bool is_gone = why.code == ApiError::unknown_order().code;
    fix::Draft reject(FIX::MsgType_OrderCancelReject);
    reject.add(tag::ClOrdID, name);
    reject.add(tag::OrigClOrdID, old_name);
    reject.add(tag::OrderID, order ? std::to_string(order->number) : "NONE");
    reject.add(tag::OrdStatus, order ? fix::status_of(*order) : FIX::OrdStatus_REJECTED);
    reject.add(tag::CxlRejResponseTo, replaces ? "2" : "1");
    reject.add(tag::CxlRejReason, !is_gone ? "99" : (order ? "0" : "1"));
    reject.add(tag::Text, why.text);
    say(reject);
  };
  std::optional<OrderPlace> place;
  try {
    services_.guard.charge(key_);
    const Instrument& book = fix::book_in(request, services_.mirror.catalog());
    place = place_in(request, tag::OrigClOrdID);
    const auto order = order_at(*place);
    const auto sent = order ? std::nullopt : services_.desk.message_of(*place);
    if ((!order && !sent) || (order ? order->book : sent->book) != book.id ||
        fix::side_text((order ? order->flags : sent->flags).side()) != request.getField(tag::Side))
      throw ApiError(-2011, "No order has that id, symbol and side.");
    Errand errand{.name = fix::name_in(request, tag::ClOrdID),
                  .done = [refuse, place](const Handled& handled) {
                    if (!handled) refuse(place, handled.error());
                  }};
    if (!replaces) return services_.broker.cancel(key_, *place, std::move(errand));
    errand.message = Message::replace({}, price_in(book, fix::decimal_in(request, tag::Price)),
                                      quantity_in(book, fix::decimal_in(request, tag::OrderQty)));
    services_.broker.amend(key_, *place, std::move(errand));
  } catch (const ApiError& error) {
    refuse(place, error);
  }
}

void FixSession::cancel_many(const FIX::Message& request) {
  struct Tally {
    size_t left = 1;
    size_t cancelled = 0;
    std::optional<ApiError> failure;
  };
  const std::string scope = request.getField(tag::MassCancelRequestType);
  const auto tally = std::make_shared<Tally>();
  const auto count = [this, tally, scope, name = request.getField(tag::ClOrdID)](const Handled& handled) {
    if (handled) tally->cancelled += handled->size();
    if (!handled && handled.error().code != ApiError::unknown_order().code) tally->failure = handled.error();
    if (--tally->left > 0) return;
    fix::Draft report(FIX::MsgType_OrderMassCancelReport);
    report.add(tag::ClOrdID, name);
    report.add(tag::OrderID, name);
    report.add(tag::MassCancelRequestType, scope);
    report.add(tag::MassCancelResponse, tally->failure ? "0" : scope);
    report.add_number(tag::TotalAffectedOrders, tally->cancelled);
    if (tally->failure) report.add(tag::Text, tally->failure->text);
    say(report);
  };
  Handled last;
  try {
    services_.guard.charge(key_, 10);
    if ((scope != "1" && scope != "7") || request.isSetField(tag::Side))
      throw ApiError(-1100, "A mass cancel is of one symbol (1) or of all orders (7), and of both sides.");
    if (scope == "7") return services_.broker.cancel_all(key_, {.done = count});
    for (const OrderPlace order :
         services_.broker.cancellable(key_, fix::book_in(request, services_.mirror.catalog()).id)) {
      if (order.session != key_.row.session) continue;
      services_.broker.cancel(key_, order, {.done = count});
      ++tally->left;
    }
  } catch (const ApiError& error) {
    last = std::unexpected(error);
  }
  count(last);
}

void FixSession::tell_status(const FIX::Message& request) {
  fix::Draft report(FIX::MsgType_ExecutionReport);
  try {
    services_.guard.charge(key_);
    const OrderPlace place = place_in(request, tag::ClOrdID);
    const auto order = order_at(place);
    if (!order)
      throw services_.broker.is_in_doubt(place) ? ApiError::outcome_unknown() : ApiError::unknown_order();
    report =
        fix::order_report(services_.mirror.catalog()[order->book], *order, services_.desk.label_of(place));
  } catch (const ApiError& error) {
    // Only an order that is known not to exist is called rejected.
    if (error.code == ApiError::too_many_requests().code)
      throw FIX::IncorrectTagValue(tag::MsgType, error.text);
    report = fix::rejection(refused_in(request), error);
  }
  report.add(tag::ExecID, "0");
  report.add(tag::ExecType, FIX::ExecType_ORDER_STATUS);
  report.add(tag::OrdStatusReqID, fix::text_in(request, tag::OrdStatusReqID));
  say(report);
}

}  // namespace sunbook
