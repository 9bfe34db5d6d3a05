#include "traffic.hpp"

namespace sunbook::test {
namespace {

constexpr u32 top = ~u32{0};

}  // namespace

// From 1 to `count`, or by mistake just outside.
u32 Traffic::any_id(size_t count) {
  const auto last = static_cast<u32>(count);
  return mistake() || last == 0 ? one_of({0U, last + 1, top}) : random_.between(1, last);
}

// Each number of bits is as likely as any other.
u32 Traffic::any_magnitude() {
  const u32 highest = top >> random_.below(32);
  return random_.between(1, highest);
}

SessionId Traffic::any_session() {
  if (sessions_.empty() || mistake()) return {random_.below(u64{profile_.limits.sessions} * 3)};
  return std::next(sessions_.begin(), random_.below(sessions_.size()))->first;
}

Traffic::BookView Traffic::view_of(BookId book) const {
  return book.value - 1U < books_.size() ? books_[book.value - 1U] : BookView{.centre = {100}};
}

Amount Traffic::any_amount() {
  if (mistake()) return one_of({Amount{}, Amount{~u128{0}}});
  if (extreme()) return {~u128{0} >> random_.between(1, 4)};
  return {random_.percent(profile_.poor) ? random_.between(1, 3000) : u128{1} << 70U};
}

BookLimits Traffic::any_limits() {
  BookLimits limits;
  if (random_.percent(15)) limits.max_qty = {random_.between(5, 12)};
  if (random_.percent(25)) limits.collar_ppm = one_of({20'000U, 50'000U, million, top});
  if (mistake()) limits.max_qty = {};
  return limits;
}

BookSpec Traffic::any_spec() {
  BookSpec spec{.base = any_asset(),
                .quote = any_asset(),
                .lot_size = {one_of({1U, 7U, 100U})},
                .tick_value = one_of({1U, 1U, 3U, 1000U}),
                .maker_fee_ppm = one_of({0U, 0U, 1U, 2500U, 333'333U}),
                .taker_fee_ppm = one_of({0U, 0U, 700U, 10'000U, million}),
                .fee_account = any_account(),
                .band = one_of({1U, 2U, 5U, 64U, default_band}),
                .limits = any_limits()};
  if (extreme()) spec.lot_size = max_lot_size - Amount{random_.below(2)};
  if (extreme()) spec.tick_value = max_tick_value - random_.below(2);
  if (extreme() && random_.percent(30)) spec.band = max_band;
  if (mistake()) spec.lot_size = one_of({Amount{}, max_lot_size + Amount{1}});
  if (mistake()) spec.tick_value = one_of({u64{0}, max_tick_value + 1});
  if (mistake()) spec.band = one_of({0U, max_band + 1});
  if (mistake()) (random_.percent(50) ? spec.maker_fee_ppm : spec.taker_fee_ppm) = million + 1;
  return spec;
}

// Powers of 64 are where the fast book's price index changes from one word to the next.
Ticks Traffic::any_centre() {
  if (extreme()) return {one_of({1U, 2U, top - 1, top})};
  return {one_of({3U, 64U, 100U, 100U, 4096U, 1U << 18U, 1U << 30U, top - 3})};
}

Ticks Traffic::any_price(BookId book, Side side, bool aggressive) {
  if (mistake()) return {one_of({0U, 1U, top})};
  const u32 centre = view_of(book).centre.value;
  const u32 away = random_.percent(profile_.scattered) ? any_magnitude() : random_.below(profile_.spread);
  if ((side == Side::buy) != aggressive) return {centre - std::min(away, centre - 1)};
  return {static_cast<u32>(std::min<u64>(u64{centre} + 1 + away, top))};
}

Lots Traffic::any_qty() {
  if (mistake()) return {};
  if (extreme()) return {one_of({top, top - 1, any_magnitude()})};
  return {random_.between(1, one_of({3U, 10U, 10U, 40U}))};
}

Message Traffic::any_order() {
  using enum TimeInForce;
  const BookId book = any_book();
  const Side side = one_of({Side::buy, Side::sell});
  const bool collecting = view_of(book).collecting;
  const bool aggressive = random_.percent(collecting ? 50 : profile_.aggressive);
  TimeInForce tif = one_of({gtc, gtc, day});
  if (aggressive) tif = one_of({gtc, day, ioc, collecting ? auction : fok});
  if (mistake()) tif = one_of({fok, auction});
  const bool post_only = (tif <= day || mistake()) && random_.percent(15);
  OrderFlags flags = OrderFlags::of(side, tif, post_only, static_cast<SelfTrade>(random_.below(4)));
  if (mistake()) flags.bits = static_cast<u8>(random_.next());

  // Small ids come round again, both in one session and across sessions.
  const OrderId id{one_of({++next_order_, random_.below(16), static_cast<u32>(random_.next())})};
  const Ticks price = any_price(book, side, aggressive);
  return Message::new_order(book, id, flags, price, any_qty());
}

Message Traffic::any_amendment(SessionId session) {
  // After a few tries it settles for another session's order, which only a cancel can name.
  LiveOrder order = orders_[random_.below(orders_.size())];
  for (int tries = 0; tries < 8 && order.session != session; ++tries) {
    order = orders_[random_.below(orders_.size())];
  }
  if (order.session != session) return Message::cancel(order.id, order.session);

  const Lots qty = random_.percent(50) ? any_qty() : Lots{order.open.value + random_.below(3) - 1};
  const bool aggressive = random_.percent(profile_.aggressive);
  Message message = one_of({Message::cancel(order.id, random_.percent(20) ? any_session() : SessionId{}),
                            Message::reduce(order.id, qty), Message::replace(order.id, order.price, qty),
                            Message::replace(order.id, any_price(order.book, order.side, aggressive), qty)});
  if (random_.percent(10)) {
    // Both are to be ignored.
    message.book = any_book();
    message.flags.bits = static_cast<u8>(random_.next());
  }
  return message;
}

Message Traffic::any_message(SessionId session) {
  if (random_.percent(1)) return Message::heartbeat({random_.next()});
  if (random_.percent(1) && random_.percent(profile_.purges)) {
    return Message::cancel_all(random_.percent(50) ? any_session() : SessionId{});
  }
  if (!orders_.empty() && random_.percent(profile_.amendments)) return any_amendment(session);
  Message message = any_order();
  if (mistake()) message.kind = static_cast<MessageKind>(random_.below(10));
  return message;
}

}  // namespace sunbook::test
