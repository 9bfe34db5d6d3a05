// What a client asks of a book, and the records that it gets back.
#pragma once

#include <string>

#include "core/names.hpp"
#include "core/types.hpp"

namespace sunbook {

SUNBOOK_ENUM(Side, buy, sell)
SUNBOOK_ENUM(TimeInForce, gtc, day, ioc, fok, auction)
SUNBOOK_ENUM(SelfTrade, cancel_newest, cancel_oldest, cancel_both, allow)

constexpr Side opposite(Side side) { return static_cast<Side>(static_cast<u8>(side) ^ 1U); }

struct OrderFlags {
  u8 bits{};

  static constexpr OrderFlags of(Side side, TimeInForce tif = {}, bool post_only = false,
                                 SelfTrade stp = {}) {
    return {static_cast<u8>(static_cast<u32>(side) | static_cast<u32>(tif) << 1U |
                            static_cast<u32>(post_only) << 4U | static_cast<u32>(stp) << 5U)};
  }

  [[nodiscard]] constexpr Side side() const { return static_cast<Side>(bits & 1U); }
  [[nodiscard]] constexpr TimeInForce tif() const { return static_cast<TimeInForce>(bits >> 1U & 7U); }
  [[nodiscard]] constexpr bool post_only() const { return (bits & 16U) != 0; }
  [[nodiscard]] constexpr SelfTrade stp() const { return static_cast<SelfTrade>(bits >> 5U & 3U); }
  // False if a bit is set that means nothing.
  [[nodiscard]] constexpr bool known() const { return bits < 128 && tif() <= TimeInForce::auction; }
  bool operator==(const OrderFlags&) const = default;
};

SUNBOOK_ENUM(MessageKind, heartbeat, new_order, cancel, reduce, replace, cancel_all, poll)

struct Message {
  MessageKind kind{};
  OrderFlags flags;
  BookId book;
  OrderId id;
  Ticks price;
  Lots qty;

  static constexpr Message new_order(BookId book, OrderId id, OrderFlags flags, Ticks price, Lots qty) {
    return {
        .kind = MessageKind::new_order, .flags = flags, .book = book, .id = id, .price = price, .qty = qty};
  }
  // `owner` may name another session of the sender's account.
  static constexpr Message cancel(OrderId id, SessionId owner = {}) {
    return {.kind = MessageKind::cancel, .id = id, .price = {owner.value}};
  }
  static constexpr Message cancel_all(SessionId owner = {}) {
    return {.kind = MessageKind::cancel_all, .price = {owner.value}};
  }
  static constexpr Message reduce(OrderId id, Lots by) {
    return {.kind = MessageKind::reduce, .id = id, .qty = by};
  }
  static constexpr Message replace(OrderId id, Ticks price, Lots total) {
    return {.kind = MessageKind::replace, .id = id, .price = price, .qty = total};
  }
  // Lets the venue forget the records up to and including `seen`.
  static constexpr Message heartbeat(RecordSeq seen) { return with_number(MessageKind::heartbeat, seen); }
  // Asks for the session's state, and its records from `first` on. Alone in its packet, and never logged.
  static constexpr Message poll(Tenure tenure, RecordSeq first) {
    Message message = with_number(MessageKind::poll, first);
    message.id = {tenure.value};
    return message;
  }

  [[nodiscard]] constexpr SessionId owner() const { return {price.value}; }
  [[nodiscard]] constexpr Tenure tenure() const { return {id.value}; }
  [[nodiscard]] constexpr RecordSeq record_number() const { return {u64{qty.value} << 32U | price.value}; }
  bool operator==(const Message&) const = default;

 private:
  static constexpr Message with_number(MessageKind kind, RecordSeq number) {
    return {.kind = kind,
            .price = {static_cast<u32>(number.value)},
            .qty = {static_cast<u32>(number.value >> 32U)}};
  }
};

// Why a message or a transaction was refused.
SUNBOOK_ENUM(Reason, ok, bad_qty, bad_tick, bad_flags, auction_phase, duplicate_id, post_only, fok_unfillable,
             unknown_order, bad_message, unknown_book, rate_limited, account_frozen, book_halted,
             order_too_large, too_many_orders, orders_full, price_collar, insufficient_funds, unknown_session,
             unknown_account, unknown_asset, bad_envelope, bad_nonce, bad_signature, not_allowed, bad_value,
             bad_key, name_taken, accounts_full, assets_full, books_full, sessions_full, too_many_sessions,
             supply_overflow, not_halted, no_reference, too_late, bad_crew, nodes_full, schedule_full,
             handoff_under_way, fees_owed, fee_too_low, item_too_large, no_committee_key, bad_anchors,
             bond_too_small, already_done, too_old, too_soon, bad_evidence, too_few_signatures,
             unknown_withdrawal, no_exit, escaped, not_a_candidate, stake_full, too_few_candidates)

// As users see it, such as "BAD_QTY".
std::string reason_text(Reason reason);

// `uncross` and `seen` are events of the engine that no session is sent. `queued` is a window's answer.
SUNBOOK_ENUM(RecordKind, ack, fill, out, reject, done, opened, closed, uncross, seen, queued, bust)
// Whether it takes a place among its session's records.
constexpr bool is_numbered(RecordKind kind) { return kind <= RecordKind::closed || kind == RecordKind::bust; }

// The order's part in a fill, or why it went out.
SUNBOOK_ENUM(Cause, none, taker, maker, auction, cancel, ioc, stp, expired, disconnect, frozen, closed,
             busted)

struct Record {
  RecordKind kind{};
  u8 detail{};  // a Reason in a reject, and otherwise a Cause
  BookId book;
  OrderId id;
  Ticks price;
  Lots qty;

  static constexpr Record reject(const Message& message, Reason reason) {
    return {.kind = RecordKind::reject,
            .detail = static_cast<u8>(reason),
            .book = message.book,
            .id = message.id,
            .qty = {static_cast<u32>(message.kind)}};
  }
  static constexpr Record queued(const Message& message) {
    Record record = reject(message, Reason::ok);
    record.kind = RecordKind::queued;
    record.price = message.price;
    return record;
  }
  // `uncross` and `seen` keep a 64-bit number in the id and quantity fields.
  static constexpr Record with_number(RecordKind kind, u64 number, BookId book = {}, Ticks price = {}) {
    return {.kind = kind,
            .book = book,
            .id = {static_cast<u32>(number >> 32U)},
            .price = price,
            .qty = {static_cast<u32>(number)}};
  }

  [[nodiscard]] constexpr Reason reason() const { return static_cast<Reason>(detail); }
  [[nodiscard]] constexpr Cause cause() const { return static_cast<Cause>(detail); }
  [[nodiscard]] constexpr u64 number() const { return u64{id.value} << 32U | qty.value; }
  bool operator==(const Record&) const = default;
};

// A record and whose it is. An `uncross` belongs to no session.
struct Event {
  SessionId session;
  Record record;
  bool operator==(const Event&) const = default;
};

static_assert(sizeof(Message) == 16 && sizeof(Record) == 16);

}  // namespace sunbook
