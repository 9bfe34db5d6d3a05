#include "market/exporter.hpp"

#include <fmt/chrono.h>
#include <fmt/ostream.h>

#include "protocol/founding.hpp"
#include "script/csv.hpp"

namespace sunbook {
namespace {

std::string time_text(u64 time_us) {
  return fmt::format("{:%FT%T}Z",
                     std::chrono::sys_time<std::chrono::microseconds>(std::chrono::microseconds(time_us)));
}

}  // namespace

Exporter::Exporter(const Files& files, Height first, bool is_chain)
    : files_(files), first_(first), is_chain_(is_chain) {
  files_.orders << "height,time,order,event,account,session,id,book,side,tif,post_only,price,quantity,filled,"
                   "open,cause,trade\n";
  files_.trades << "height,time,book,trade,price,quantity,value,taker,buy_order,buyer,buyer_fee,sell_order,"
                   "seller,seller_fee\n";
  files_.balances << "height,time,account,asset,cause,trade,change,balance\n";
}

void Exporter::add(const Chronicle& chronicle) {
  if (!chronicle.is_start && chronicle.height >= first_ && !std::exchange(begun_, true))
    write_holdings("opening");
  height_ = chronicle.height;
  time_us_ = chronicle.time_us;
  if (chronicle.listings) catalog_ = Catalog(*chronicle.listings);
  for (const NameRow& account : chronicle.accounts) names_.push_back(csv_text(account.name.view()));

  auto transfer = chronicle.transfers.begin();
  const auto write_transfers = [&](u64 until_us) {
    for (; begun_ && transfer != chronicle.transfers.end() && transfer->time_us <= until_us; ++transfer)
      write(*transfer);
  };
  auto print = chronicle.prints.begin();
  const Execution* first_part = nullptr;  // a trade's two come together
  for (size_t i = 0; begun_ && i < chronicle.executions.size(); ++i) {
    const Execution& execution = chronicle.executions[i];
    write_transfers(execution.order.updated_us);
    write(execution);
    if (execution.step != OrderStep::filled) continue;
    settle(execution);
    const Execution* other = std::exchange(first_part, first_part == nullptr ? &execution : nullptr);
    const bool buys = execution.order.flags.side() == Side::buy;
    if (other != nullptr) write_trade(*print++, buys ? execution : *other, buys ? *other : execution);
  }
  write_transfers(~u64{0});

  for (const Reversal& bust : chronicle.busts) {
    if (begun_) write(bust);
  }
  for (const BalanceRow& row : chronicle.balances) reconcile(row, chronicle.busts);
}

// A chain has no record of its message fees and compensations, nor of the emptying of its fee pool.
void Exporter::reconcile(const BalanceRow& row, std::span<const Reversal> busts) {
  Amount& written = holdings_[{row.account, row.asset}];
  const Amount actual = row.available + row.reserved;
  if (!begun_) written = actual;
  if (written == actual) return;
  const bool adds = actual > written;
  const auto is_party = [&](const Reversal& bust) {
    return bust.hold.buyer.account == row.account || bust.hold.seller.account == row.account;
  };
  std::string_view cause;
  if (row.account == chain::fee_pool && !adds) {
    cause = "collected";
  } else if (row.asset == chain::bond_asset && (!adds || row.account == chain::fee_pool)) {
    cause = "message_fee";
  } else if (row.asset == chain::bond_asset && std::ranges::any_of(busts, is_party)) {
    cause = "compensation";
  }
  if (!is_chain_ || cause.empty())
    throw Failure(fmt::format("at height {}, account {}'s changes do not add up to its balance",
                              height_.value, row.account.value));
  write({.time_us = time_us_,
         .account = row.account,
         .asset = row.asset,
         .amount = adds ? actual - written : written - actual,
         .adds = adds,
         .cause = cause});
}

std::string Exporter::trade_cell(BookId book, u64 trade) const {
  return trade == 0 ? "" : csv_text(fmt::format("{} {}", catalog_[book].pair, trade));
}

void Exporter::write(const Transfer& transfer) {
  write({.time_us = transfer.time_us,
         .account = transfer.account,
         .asset = transfer.asset,
         .amount = transfer.amount,
         .adds = transfer.cause != TransferCause::debit,
         .cause = name_of(transfer.cause),
         .trade = trade_cell(transfer.book, transfer.trade)});
}

// It cancels the trade's own row in any sum.
void Exporter::write(const Reversal& bust) {
  const HoldRow& hold = bust.hold;
  const Instrument& book = catalog_[hold.book];
  const auto party = [&](const HoldRow::Party& one) {
    return fmt::format(",{},{}{}", cell_of(one.account), one.fee.zero() ? "" : "-", book.in_quote(one.fee));
  };
  fmt::print(files_.trades, "{},{},{},{},{},-{},-{},bust,{},{}\n", height_.value, time_text(bust.time_us),
             csv_text(book.pair), bust.trade, book.price(hold.price), book.quantity(hold.qty.value),
             book.in_quote(hold.value), party(hold.buyer), party(hold.seller));
}

void Exporter::write(const Execution& execution) {
  const auto& [step, order, fill] = execution;
  const Instrument& book = catalog_[order.book];
  const Cause cause = step == OrderStep::filled ? fill.part : order.ending;
  ++counts_.order_events;
  fmt::print(files_.orders, "{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{},{}\n", height_.value,
             time_text(order.updated_us), order.number, name_of(step), cell_of(order.account),
             order.place.session.value, order.place.id.value, csv_text(book.pair),
             name_of(order.flags.side()), name_of(order.flags.tif()), order.flags.post_only(),
             book.price(order.price), book.quantity(order.total.value), book.quantity(order.filled.value),
             book.quantity(order.open.value), cause == Cause::none ? "" : name_of(cause),
             step == OrderStep::filled ? std::to_string(fill.trade) : "");
}

void Exporter::write_trade(const Print& print, const Execution& buy, const Execution& sell) {
  const Instrument& book = catalog_[print.book];
  const auto party = [&](const Execution& one) {
    return fmt::format("{},{},{}", one.order.number, cell_of(one.order.account), book.in_quote(one.fill.fee));
  };
  ++counts_.trades;
  fmt::print(files_.trades, "{},{},{},{},{},{},{},{},{},{}\n", height_.value, time_text(print.time_us),
             csv_text(book.pair), print.number, book.price(print.price), book.quantity(print.lots.value),
             book.value(u128{print.price.value} * print.lots.value),
             print.taker ? name_of(*print.taker) : "auction", party(buy), party(sell));
}

void Exporter::settle(const Execution& execution) {
  const auto& [step, order, fill] = execution;
  const Instrument& book = catalog_[order.book];
  const BookSpec& spec = book.spec;
  const bool buys = order.flags.side() == Side::buy;
  const std::string trade = trade_cell(order.book, fill.trade);
  const auto change = [&](AccountId account, AssetId asset, Amount amount, bool adds,
                          std::string_view cause) {
    if (!amount.zero())
      write({.time_us = order.updated_us,
             .account = account,
             .asset = asset,
             .amount = amount,
             .adds = adds,
             .cause = cause,
             .trade = trade});
  };
  // What is held back comes later, as transfers, and the seller's fee out of that.
  const bool is_held = is_chain_ && fill.part != Cause::auction;
  if (!is_held || !buys) change(order.account, spec.base, spec.lot_size * fill.lots.value, buys, "trade");
  if (is_held && !buys) return;
  change(order.account, spec.quote, Amount{spec.tick_value} * fill.price.value * fill.lots.value, !buys,
         "trade");
  change(order.account, spec.quote, fill.fee, false, "fee");
  if (!is_held) change(spec.fee_account, spec.quote, fill.fee, true, "fee");
}

void Exporter::write(const Change& change) {
  Amount& balance = holdings_[{change.account, change.asset}];
  change.adds ? balance += change.amount : balance -= change.amount;
  const AssetRow& asset = catalog_[change.asset];
  ++counts_.balance_changes;
  fmt::print(files_.balances, "{},{},{},{},{},{},{}{},{}\n", height_.value, time_text(change.time_us),
             cell_of(change.account), csv_text(asset.symbol.view()), change.cause, change.trade,
             change.adds ? "" : "-", format_units(change.amount, asset.decimals),
             format_units(balance, asset.decimals));
}

void Exporter::write_holdings(std::string_view cause) {
  for (const auto& [whose, balance] : holdings_) {
    const AssetRow& asset = catalog_[whose.second];
    if (!balance.zero())
      fmt::print(files_.balances, "{},{},{},{},{},,,{}\n", height_.value, time_text(time_us_),
                 cell_of(whose.first), csv_text(asset.symbol.view()), cause,
                 format_units(balance, asset.decimals));
  }
}

}  // namespace sunbook
