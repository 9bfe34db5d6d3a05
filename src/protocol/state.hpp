// A venue's state as a set of rows, free of any engine's memory layout. The state root is the lattice hash
// of this set, and a snapshot is a list of it.
#pragma once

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
                         DirectoryRow, NameRow>;

}  // namespace sunbook
