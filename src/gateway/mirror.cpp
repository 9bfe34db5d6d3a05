#include "gateway/mirror.hpp"

#include "runtime/system.hpp"

namespace sunbook {

void Mirror::add(const Chronicle& chronicle) {
  if (chronicle.is_start) {
    books_ = {};
    balances_.clear();
    sessions_.clear();
    names_.clear();
  }
  if (chronicle.listings) {
    catalog_ = std::make_shared<const Catalog>(*chronicle.listings);
    figures_.resize(chronicle.listings->books.size() + 1);
    for (const BookRow& book : chronicle.listings->books)
      figures_[book.id.value].last_trade = book.last_trade;
  }
  for (const FeedEvent& event : chronicle.feed) {
    invariant(books_.apply(event));
    ++figures_.at(event.book.value).updates;
  }
  for (const Print& print : chronicle.prints) figures_[print.book.value].last_trade = print.price;
  for (const BalanceRow& row : chronicle.balances) balances_[{row.account, row.asset}] = row;
  for (const SessionRow& row : chronicle.sessions) {
    sessions_[row.id] = row;
    if (row.open == 0) sessions_.erase(row.id);
  }
  for (const NameRow& account : chronicle.accounts) names_.emplace_back(account.name.view());
  height_ = chronicle.height;
  epoch_ = chronicle.epoch;
  time_us_ = chronicle.time_us;
}

BalanceRow Mirror::balance(AccountId account, AssetId asset) const {
  const auto found = balances_.find({account, asset});
  return found == balances_.end() ? BalanceRow{.account = account, .asset = asset} : found->second;
}

const SessionRow* Mirror::session(SessionId id) const {
  const auto found = sessions_.find(id);
  return found == sessions_.end() ? nullptr : &found->second;
}

u64 unix_micros() { return read_clock(CLOCK_REALTIME).value / micros(1).value; }

}  // namespace sunbook
