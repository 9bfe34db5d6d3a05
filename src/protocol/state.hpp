// A venue's state as a set of rows, free of any engine's memory layout. The state root is the lattice hash
// of this set, and a snapshot is a list of it.
#pragma once

#include "core/address.hpp"
#include "protocol/transaction.hpp"

namespace sunbook {

struct GroupRow {
  Date date;
  u64 admin_nonce{};
  u32 last_session_slot{};
  bool operator==(const GroupRow&) const = default;
};

struct AssetRow {
  AssetId id;
  Symbol symbol;
  u8 decimals{};
  Amount supply;  // credits less debits
  bool operator==(const AssetRow&) const = default;
};

struct BookRow {
  BookId id;
  BookSpec spec;
  u8 halted{};
  Ticks last_trade;  // 0 if there was none
  Ticks reference;   // 0 unless an auction collects
  Time uncross_at;   // likewise
  bool operator==(const BookRow&) const = default;
};

struct AccountRow {
  AccountId id;
  PublicKey owner{};
  u64 nonce{};
  u8 frozen{};
  bool operator==(const AccountRow&) const = default;
};

// Exists only while one of its amounts is not zero.
struct BalanceRow {
  AccountId account;
  AssetId asset;
  Amount available;
  Amount reserved;
  bool operator==(const BalanceRow&) const = default;
};

// A closed session's row stays until another session takes its slot.
struct SessionRow {
  SessionId id;
  AccountId account;
  PacketSeq next_packet{1};
  RecordSeq next_record{1};
  Time busy_until;  // the rate limiter's clock
  Duration cost;    // what one message adds to that clock
  u32 disconnect_ms{};
  u8 open{};
  PublicKey key{};
  bool operator==(const SessionRow&) const = default;
};

struct OrderRow {
  SessionId session;
  OrderId id;
  BookId book;
  OrderFlags flags;
  u8 index{};  // its priority: the stamp of the packet that last entered it, then its place in that packet
  Ticks price;
  Lots open;
  Lots filled;
  Time stamp;
  bool operator==(const OrderRow&) const = default;
};

// A group's rows in chain mode.

struct EscrowRow {
  u64 message_fee{};  // in millionths of a unit
  u64 improve_fee{};
  Time verified;     // the packets up to here are final, and their busts done
  Time last_packet;  // outside a window
  Time collected;    // when fees were last marked
  u64 fills{};

  bool operator==(const EscrowRow&) const = default;
};

// From a session's opening until its bond goes back.
struct PledgeRow {
  SessionId session;
  PublicKey signing_key{};
  Address bound;
  u64 bond{};
  Amount fees;    // not yet debited, in millionths of a unit
  Amount marked;  // of those, as many as there were at the last collection
  Time closed = never;

  bool operator==(const PledgeRow&) const = default;
};

// Message fees that an account has yet to pay, in millionths of a unit. Exists only while there are any.
struct DuesRow {
  AccountId account;
  Amount owed;

  bool operator==(const DuesRow&) const = default;
};

// A fill that could still be busted. Each side has paid, and neither has been.
struct HoldRow {
  struct Party {
    SessionId session;
    AccountId account;
    OrderId order;
    Cause part{};
    Time stamp;  // its order's
    Amount fee;

    bool operator==(const Party&) const = default;
  };

  u64 number{};
  BookId book;
  Ticks price;
  Lots qty;
  Amount goods;
  Amount value;
  Party buyer;
  Party seller;

  [[nodiscard]] const Party& taker() const { return buyer.part == Cause::taker ? buyer : seller; }
  bool operator==(const HoldRow&) const = default;
};

// The venue-wide rows.
struct DirectoryRow {
  u64 admin_nonce{};
  bool operator==(const DirectoryRow&) const = default;
};

struct NameRow {
  AccountId id;
  Name name;
  PublicKey owner{};
  bool operator==(const NameRow&) const = default;
};

using Row = std::variant<GroupRow, AssetRow, BookRow, AccountRow, BalanceRow, SessionRow, OrderRow,
                         DirectoryRow, NameRow, EscrowRow, PledgeRow, DuesRow, HoldRow>;

}  // namespace sunbook
