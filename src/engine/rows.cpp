#include "engine/rows.hpp"

#include "book/auction.hpp"
#include "engine/actions.hpp"
#include "engine/escrow.hpp"

namespace sunbook {
namespace {

OrderRow order_row(const Order& order) {
  return {.session = order.session(),
          .id = order.id(),
          .book = order.book,
          .flags = order.flags,
          .index = order.index,
          .price = order.price,
          .open = order.open,
          .filled = order.filled,
          .stamp = order.stamp};
}

std::optional<BalanceRow> balance_row(const EngineState& state, AccountId account, AssetId asset) {
  const Balance& balance = state.balance(account, asset);
  if (balance.available.zero() && balance.reserved.zero()) return std::nullopt;
  return BalanceRow{
      .account = account, .asset = asset, .available = balance.available, .reserved = balance.reserved};
}

std::optional<PledgeRow> pledge_row(const Escrow& escrow, u32 slot) {
  return escrow.pledges[slot].session != SessionId{} ? std::optional(escrow.pledges[slot]) : std::nullopt;
}

std::optional<DuesRow> dues_row(const Escrow& escrow, u32 account) {
  if (escrow.dues[account].zero()) return std::nullopt;
  return DuesRow{.account = {account}, .owed = escrow.dues[account]};
}

void for_each_escrow_row(const EngineState& state, const RowVisitor& visit) {
  const Escrow& escrow = *state.escrow;
  visit(escrow.row);
  for (u32 slot = 0; slot < state.session_slots_used; ++slot) {
    if (const auto row = pledge_row(escrow, slot)) visit(*row);
  }
  for (u32 account = 1; account <= state.account_count; ++account) {
    if (const auto row = dues_row(escrow, account)) visit(*row);
  }
  for (const HoldRow& hold : escrow.holds) visit(hold);
}

// Holds last milliseconds, so none is the same at the next look.
void fold_holds(Escrow& escrow, StateRoot& root) {
  root.update<EscrowRow>(0, escrow.row);
  const size_t count = escrow.holds.size();
  for (size_t slot = 0, end = std::max(count, std::exchange(escrow.holds_folded, count)); slot < end; ++slot)
    root.update(slot, slot < count ? std::optional(escrow.holds[slot]) : std::nullopt);
}

// Each overload says whether the row fits the state so far.
class Restorer {
 public:
  explicit Restorer(EngineState& state) : state_(state) {}

  bool operator()(const GroupRow& row) {
    state_.group = row;
    return true;
  }

  bool operator()(const AssetRow& row) {
    if (row.id.value != state_.assets.size() + 1 || row.id.value > state_.limits.assets) return false;
    state_.assets.push_back(row);
    return true;
  }

  bool operator()(const AccountRow& row) {
    if (row.id.value != state_.account_count + 1 || row.id.value > state_.limits.accounts) return false;
    ++state_.account_count;
    state_.account(row.id).row = row;
    state_.touched_accounts.mark(row.id.value);
    return true;
  }

  bool operator()(const BalanceRow& row) {
    if (!state_.has_account(row.account) || !state_.has_asset(row.asset)) return false;
    state_.balance(row.account, row.asset) = {.available = row.available, .reserved = row.reserved};
    return true;
  }

  bool operator()(const BookRow& row) {
    if (row.id.value != state_.listings.size() + 1 || row.id.value > state_.limits.books) return false;
    if (check_spec(state_, row.spec) != Reason::ok) return false;
    Listing& listing = state_.listing(state_.add_book(row.spec));
    listing.halted = row.halted != 0;
    listing.uncross_at = row.uncross_at;
    set_last_trade(state_.markets, row.id, row.last_trade);
    if (!row.reference.zero())
      set_auction(state_.markets, row.id, auction_around(row.reference, row.spec.band));
    return true;
  }

  bool operator()(const SessionRow& row) {
    const u32 slot = state_.slot_of(row.id);
    if (row.id == SessionId{} || slot < state_.session_slots_used || !state_.has_account(row.account))
      return false;
    state_.sessions[slot] = row;
    state_.session_slots_used = slot + 1;
    state_.account(row.account).sessions += row.open != 0 ? 1U : 0U;
    state_.touched_sessions.mark(slot);
    return true;
  }

  bool operator()(const OrderRow& row) {
    Market& market = state_.market_of(state_.session(row.session).account);
    OrderTable& orders = market.orders();
    const u64 key = order_key(row.session, row.id);
    if (!state_.is_open(row.session) || !market.has_book(row.book) || row.open.zero() || row.price.zero() ||
        state_.order_count() == state_.limits.orders || orders.find(key) != 0 ||
        !follows_its_queue(market, row)) {
      return false;
    }
    const Handle handle = orders.draft();
    orders[handle] = {.key = key,
                      .account = state_.session(row.session).account,
                      .price = row.price,
                      .open = row.open,
                      .filled = row.filled,
                      .book = row.book,
                      .flags = row.flags,
                      .index = row.index,
                      .stamp = row.stamp};
    orders.keep(handle, orders.bucket(key));
    market.enqueue(market.book(row.book), handle);
    ++state_.account(orders[handle].account).orders;
    return true;
  }

  bool operator()(const EscrowRow& row) {
    if (state_.escrow) state_.escrow->row = row;
    return state_.escrow != nullptr;
  }

  bool operator()(const PledgeRow& row) {
    const u32 slot = state_.slot_of(row.session);
    if (!state_.escrow || row.session == SessionId{} || state_.sessions[slot].id != row.session ||
        state_.escrow->pledges[slot].session != SessionId{})
      return false;
    state_.escrow->pledges[slot] = row;
    if (row.closed != never) note_closing(state_, row.session);
    return true;
  }

  bool operator()(const DuesRow& row) {
    if (!state_.escrow || !state_.has_account(row.account)) return false;
    state_.escrow->dues[row.account.value] = row.owed;
    return true;
  }

  bool operator()(const HoldRow& row) {
    if (!state_.escrow || !state_.has_book(row.book)) return false;
    auto& holds = state_.escrow->holds;
    if (!holds.empty() && holds.back().number >= row.number) return false;
    if (holds.full()) holds.set_capacity(holds.capacity() * 2);
    holds.push_back(row);
    return true;
  }

  bool operator()(const DirectoryRow& /*venue_wide*/) { return false; }
  bool operator()(const NameRow& /*venue_wide*/) { return false; }

 private:
  static bool follows_its_queue(const Market& market, const OrderRow& row) {
    const Level& level = market.level_at(market.book(row.book)[row.flags.side()], row.price);
    if (level.lots == 0) return true;
    const Order& last = market.orders()[market.queues().back(level.queue)];
    return std::pair(last.stamp, last.index) < std::pair(row.stamp, row.index);
  }

  EngineState& state_;
};

}  // namespace

BookRow book_row(const EngineState& state, BookId id) {
  const Listing& listing = state.listing(id);
  const Book& book = state.book(id);
  return {.id = id,
          .spec = listing.spec,
          .halted = static_cast<u8>(listing.halted),
          .last_trade = book.last_trade,
          .reference = book.auction.reference,
          .uncross_at = listing.uncross_at};
}

void for_each_row(const EngineState& state, const RowVisitor& visit) {
  visit(state.group);
  for (const AssetRow& asset : state.assets) visit(asset);
  for (u32 id = 1; id <= state.account_count; ++id) {
    visit(state.accounts[id].row);
    for (const AssetRow& asset : state.assets) {
      if (const auto row = balance_row(state, {id}, asset.id)) visit(*row);
    }
  }
  for (u32 slot = 0; slot < state.session_slots_used; ++slot) {
    if (state.sessions[slot].id != SessionId{}) visit(SessionRow(state.sessions[slot]));
  }
  for (u16 id = 1; state.has_book({id}); ++id) {
    visit(book_row(state, {id}));
    for (const Side side : {Side::buy, Side::sell}) {
      walk_all(ConstMarkets(state.markets), {id}, side, any_price(side),
               [&](const Market& market, Handle handle) {
                 visit(order_row(market.orders()[handle]));
                 return true;
               });
    }
  }
  if (state.escrow) for_each_escrow_row(state, visit);
}

Result<> restore_row(EngineState& state, const Row& row) {
  if (!std::visit(Restorer(state), row)) return refuse("a row does not fit those before it");
  return {};
}

void fold_changes(EngineState& state, StateRoot& root, Team& team, std::vector<AccountId>* changed) {
  if (state.escrow) fold_holds(*state.escrow, root);
  root.update<GroupRow>(0, state.group);
  for (const AssetRow& asset : state.assets) root.update<AssetRow>(asset.id.value, asset);
  for (u16 id = 1; state.has_book({id}); ++id) root.update<BookRow>(id, book_row(state, {id}));

  const std::span<StateRoot> parts = root.parts(state.markets.size());
  team.run(LaneSet::first(parts.size()), [&](size_t lane) {
    OrderTable& orders = state.markets[lane].orders();
    orders.touched().drain([&](Handle handle) {
      const Order& order = orders[handle];
      parts[lane].update(handle, order.open.zero() ? std::nullopt : std::optional(order_row(order)));
    });
  });
  state.touched_sessions.drain([&](u32 slot) {
    root.update<SessionRow>(slot, state.sessions[slot]);
    if (state.escrow) root.update(slot, pledge_row(*state.escrow, slot));
    state.touched_accounts.mark(state.sessions[slot].account.value);
  });
  state.touched_accounts.drain([&](u32 id) {
    root.update<AccountRow>(id, state.accounts[id].row);
    if (state.escrow) root.update(id, dues_row(*state.escrow, id));
    if (changed != nullptr) changed->push_back({id});
    for (const AssetRow& asset : state.assets) {
      root.update(state.balance_slot({id}, asset.id), balance_row(state, {id}, asset.id));
    }
  });
}

}  // namespace sunbook
