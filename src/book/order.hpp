#pragma once

#include "book/pool.hpp"
#include "core/time.hpp"
#include "protocol/message.hpp"

namespace sunbook {

// One cache line.
struct alignas(64) Order {
  u64 key;  // session and id
  Handle* back;
  Handle chain;
  AccountId account;
  Ticks price;
  Lots open;  // zero in a free slot
  Lots filled;
  u32 level;
  u32 place;     // in its level's queue
  Handle newer;  // among its session's orders
  Handle older;
  BookId book;
  OrderFlags flags;
  u8 index;  // with the stamp, its priority
  Time stamp;

  [[nodiscard]] SessionId session() const { return {static_cast<u32>(key >> 32U)}; }
  [[nodiscard]] OrderId id() const { return {static_cast<u32>(key)}; }
  [[nodiscard]] Side side() const { return flags.side(); }

  [[nodiscard]] Event event(RecordKind kind, Cause cause, Ticks at, Lots qty) const {
    return {.session = session(),
            .record = {.kind = kind,
                       .detail = static_cast<u8>(cause),
                       .book = book,
                       .id = id(),
                       .price = at,
                       .qty = qty}};
  }
};

static_assert(sizeof(Order) == 64);

constexpr u64 order_key(SessionId session, OrderId id) { return make_key(session.value, id.value); }

}  // namespace sunbook
