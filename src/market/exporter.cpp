#include "market/exporter.hpp"

#include <fmt/chrono.h>
#include <fmt/ostream.h>

#include "script/csv.hpp"

namespace sunbook {
namespace {

std::string time_text(u64 time_us) {
  return fmt::format("{:%FT%T}Z",
                     std::chrono::sys_time<std::chrono::microseconds>(std::chrono::microseconds(time_us)));
}

}  // namespace

Exporter::Exporter(const Files& files, Height first) : files_(files), first_(first) {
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
    for (; begun_ && transfer != chronicle.transfers.end() && transfer->time_us <= until_us; ++transfer) {
      write({.time_us = transfer->time_us,
             .account = transfer->account,
             .asset = transfer->asset,
             .amount = transfer->amount,
             .adds = transfer->is_credit,
             .cause = transfer->is_credit ? "credit" : "debit"});
    }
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

  for (const auto& [account, asset, available, reserved] : chronicle.balances) {
    if (std::exchange(holdings_[{account, asset}], available + reserved) != available + reserved && begun_)
      throw Failure(fmt::format("at height {}, account {}'s changes do not add up to its balance",
                                height_.value, account.value));
  }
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
  const std::string trade = csv_text(fmt::format("{} {}", book.pair, fill.trade));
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
  change(order.account, spec.base, spec.lot_size * fill.lots.value, buys, "trade");
  change(order.account, spec.quote, Amount{spec.tick_value} * fill.price.value * fill.lots.value, !buys,
         "trade");
  change(order.account, spec.quote, fill.fee, false, "fee");
  change(spec.fee_account, spec.quote, fill.fee, true, "fee");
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
