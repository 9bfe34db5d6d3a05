#include "invariants.hpp"

#include <boost/multiprecision/cpp_int.hpp>

#include "twins.hpp"

namespace sunbook::test {
namespace {

// No sum wraps round in it, so a balance that went below zero shows as an impossibly large total.
using Wide = boost::multiprecision::uint256_t;
using Fault = std::optional<std::string>;

Fault check_totals(const Rows& rows, std::map<AssetId, Amount> credits_less_debits) {
  std::map<AssetId, Wide> totals;
  for (const BalanceRow& balance : only<BalanceRow>(rows)) {
    if (balance.available.zero() && balance.reserved.zero()) return "an empty balance: " + describe(balance);
    totals[balance.asset] += Wide(balance.available.value) + balance.reserved.value;
  }
  for (const AssetRow& asset : only<AssetRow>(rows)) {
    if (asset.supply != credits_less_debits[asset.id]) return "a wrong supply: " + describe(asset);
    if (totals[asset.id] != asset.supply.value) return "balances miss the supply: " + describe(asset);
  }
  return std::nullopt;
}

Fault check_reserves(const Rows& rows) {
  const auto books = only<BookRow>(rows);
  std::map<SessionId, AccountId> owners;
  for (const SessionRow& session : only<SessionRow>(rows)) {
    if (session.open != 0) owners[session.id] = session.account;
  }

  std::map<std::pair<AccountId, AssetId>, Wide> needed;
  for (const OrderRow& order : only<OrderRow>(rows)) {
    if (!owners.contains(order.session)) return "an order outlived its session: " + describe(order);
    const BookSpec& spec = books.at(order.book.value - 1U).spec;
    if (order.flags.side() == Side::sell) {
      needed[{owners[order.session], spec.base}] += Wide(spec.lot_size.value) * order.open.value;
    } else {
      const u32 with_fee_ppm = million + std::max(spec.maker_fee_ppm, spec.taker_fee_ppm);
      const Wide per_lot = (Wide(spec.tick_value) * order.price.value * with_fee_ppm + million - 1) / million;
      needed[{owners[order.session], spec.quote}] += per_lot * order.open.value;
    }
  }
  for (const BalanceRow& balance : only<BalanceRow>(rows)) {
    const std::pair key{balance.account, balance.asset};
    if (needed[key] != balance.reserved.value) return "a wrong reserve: " + describe(balance);
    needed.erase(key);
  }
  return needed.empty() ? Fault{} : "an order has no balance behind it";
}

Fault check_books(const Rows& rows) {
  const auto orders = only<OrderRow>(rows);
  for (const BookRow& book : only<BookRow>(rows)) {
    const bool collecting = !book.reference.zero();
    u64 bid = 0;
    u64 ask = ~u64{0};
    for (const OrderRow& order : orders) {
      if (order.book != book.id) continue;
      if (order.open.zero()) return "an empty order: " + describe(order);
      if (!collecting && order.flags.tif() > TimeInForce::day) return "it may not rest: " + describe(order);
      if (order.flags.side() == Side::buy) {
        bid = std::max<u64>(bid, order.price.value);
      } else {
        ask = std::min<u64>(ask, order.price.value);
      }
    }
    if (!collecting && bid >= ask) return "a crossed book: " + describe(book);
  }
  return std::nullopt;
}

}  // namespace

Fault find_broken_invariant(const Rows& rows, const std::map<AssetId, Amount>& credits_less_debits) {
  if (Fault fault = check_totals(rows, credits_less_debits)) return fault;
  if (Fault fault = check_reserves(rows)) return fault;
  return check_books(rows);
}

}  // namespace sunbook::test
