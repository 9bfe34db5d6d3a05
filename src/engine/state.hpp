#pragma once

#include <boost/circular_buffer.hpp>
#include <deque>
#include "book/markets.hpp"
#include "engine/lane_map.hpp"
#include "engine/pricing.hpp"
#include "protocol/directive.hpp"
#include "protocol/state.hpp"

namespace sunbook {

struct Balance {
  Amount available;
  Amount reserved;
};

struct alignas(64) Account {
  u32 orders;    // open
  u32 sessions;  // open
  AccountRow row;
};

// A book as the venue sees it. Its prices are in the markets.
struct alignas(256) Listing {
  explicit Listing(const BookSpec& terms)
      : collateral{Collateral(terms, Side::buy), Collateral(terms, Side::sell)},
        maker_fee(terms.tick_value, terms.maker_fee_ppm),
        taker_fee(terms.tick_value, terms.taker_fee_ppm),
        spec(terms) {}

  const Collateral& operator[](Side side) const { return collateral[static_cast<size_t>(side)]; }

  struct Cost {
    Amount goods;
    Amount value;
    Amount fee;
  };
  [[nodiscard]] Cost cost_of(Ticks price, Lots qty, Cause part) const {
    return {.goods = {spec.lot_size.value * qty.value},
            .value = {u128{spec.tick_value} * static_cast<u128>(u64{price.value} * qty.value)},
            .fee = (part == Cause::taker ? taker_fee : maker_fee).on(price, qty)};
  }

  std::array<Collateral, 2> collateral;
  Fee maker_fee;
  Fee taker_fee;
  BookSpec spec;
  bool halted = false;
  Time uncross_at;
};

// On lines of its own, since its neighbours belong to other lanes.
struct alignas(apart) SessionSlot : SessionRow {
  using SessionRow::operator=;
};

// A group's state in chain mode alone.
struct Escrow {
  explicit Escrow(const Limits& limits)
      : pledges(limits.sessions), dues(size_t{limits.accounts} + 1), holds(4096) {}

  EscrowRow row;
  Slab<PledgeRow> pledges;                // by slot; blank without a session
  Slab<Amount> dues;                      // by account
  boost::circular_buffer<HoldRow> holds;  // oldest first
  std::deque<SessionId> closing;          // those that are closed and still have a pledge, oldest first
  size_t holds_folded = 0;
  chain::Output output;
};

inline constexpr u32 most_lane_packets = 128;

// What a node may choose for itself, because it changes no result.
struct EngineOptions {
  u32 expected_orders = 1024;  // room for this many is made ready at the start
  u64 hash_seed = 0;           // secret and random, wherever clients choose the ids
  LaneMap lanes;
  u32 lane_packets = most_lane_packets;  // that a lane takes in one round
  Team* team = &one_thread();
};

// Everything that the log determines for one group.
struct EngineState {
  EngineState(const Limits& venue_limits, const EngineOptions& options)
      : limits(venue_limits),
        lanes(options.lanes),
        sessions(limits.sessions),
        accounts(size_t{limits.accounts} + 1),
        balances((size_t{limits.accounts} + 1) * limits.assets),
        touched_sessions(limits.sessions),
        touched_accounts(size_t{limits.accounts} + 1) {
    const Capacity orders{.most = limits.orders,
                          .expected = std::min(options.expected_orders, limits.orders) / lanes.count};
    markets.reserve(lanes.count);
    while (markets.size() < lanes.count)
      markets.emplace_back(orders, limits.books, limits.sessions, options.hash_seed);
    assets.reserve(limits.assets);
    listings.reserve(limits.books);
  }

  [[nodiscard]] u32 slot_of(SessionId id) const { return id.value & (limits.sessions - 1); }
  [[nodiscard]] auto& session(this auto& self, SessionId id) { return self.sessions[self.slot_of(id)]; }
  [[nodiscard]] auto& account(this auto& self, AccountId id) { return self.accounts[id.value]; }
  [[nodiscard]] auto& asset(this auto& self, AssetId id) { return self.assets[id.value - size_t{1}]; }
  [[nodiscard]] auto& listing(this auto& self, BookId id) { return self.listings[id.value - size_t{1}]; }

  [[nodiscard]] size_t balance_slot(AccountId owner, AssetId id) const {
    return size_t{owner.value} * limits.assets + id.value - 1;
  }
  [[nodiscard]] auto& balance(this auto& self, AccountId owner, AssetId id) {
    return self.balances[self.balance_slot(owner, id)];
  }

  // For its last trade and its auction, which every lane's copy has.
  [[nodiscard]] const Book& book(BookId id) const { return markets.front().book(id); }
  [[nodiscard]] Market& market_of(AccountId owner) { return markets[lanes.lane_of(owner)]; }
  [[nodiscard]] u32 order_count() const {
    u32 count = 0;
    for (const Market& market : markets) count += market.orders().size();
    return count;
  }

  BookId add_book(const BookSpec& spec) {
    listings.emplace_back(spec);
    for (Market& market : markets) market.add_book();
    return {static_cast<u16>(listings.size())};
  }

  [[nodiscard]] bool has_book(BookId id) const { return markets.front().has_book(id); }
  [[nodiscard]] bool is_open(SessionId id) const { return session(id).id == id && session(id).open != 0; }
  [[nodiscard]] bool has_account(AccountId id) const { return id.value - 1 < account_count; }
  [[nodiscard]] bool has_asset(AssetId id) const { return id.value - size_t{1} < assets.size(); }

  Limits limits;
  LaneMap lanes;
  std::vector<Market> markets;  // by lane
  Slab<SessionSlot> sessions;
  Slab<Account> accounts;
  Slab<Balance> balances;
  std::vector<AssetRow> assets;
  std::vector<Listing> listings;
  GroupRow group;
  u32 account_count = 0;
  u32 session_slots_used = 0;  // every slot from here on is still blank

  // A touched session stands for its account too, and an account for its balances.
  Touched<> touched_sessions;
  Touched<> touched_accounts;
  std::unique_ptr<Escrow> escrow;  // null outside chain mode
};

}  // namespace sunbook
