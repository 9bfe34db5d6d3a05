#pragma once

#include <ostream>

#include "market/catalog.hpp"

namespace sunbook {

// Writes chronicles as three CSV files, for an auditor.
class Exporter {
 public:
  struct Files {
    std::ostream& orders;
    std::ostream& trades;
    std::ostream& balances;
  };
  struct Counts {
    u64 order_events{};
    u64 trades{};
    u64 balance_changes{};
  };

  // It takes every chronicle, and writes those from that height on.
  Exporter(const Files& files, Height first, bool is_chain = false);

  // Throws Failure if the changes that it writes do not add up to the engine's own balances.
  void add(const Chronicle& chronicle);
  // Writes the closing balances.
  void finish() { write_holdings("closing"); }
  [[nodiscard]] const Counts& counts() const { return counts_; }

 private:
  struct Change {
    u64 time_us;
    AccountId account;
    AssetId asset;
    Amount amount;
    bool adds;
    std::string_view cause;
    std::string trade;
  };

  void write(const Execution& execution);
  void write_trade(const Print& print, const Execution& buy, const Execution& sell);
  void write(const Reversal& bust);
  void write(const Transfer& transfer);
  void reconcile(const BalanceRow& row, std::span<const Reversal> busts);
  [[nodiscard]] std::string trade_cell(BookId book, u64 trade) const;
  void settle(const Execution& execution);
  void write(const Change& change);
  void write_holdings(std::string_view cause);
  [[nodiscard]] const std::string& cell_of(AccountId account) const { return names_.at(account.value - 1); }

  Files files_;
  Height first_;
  bool is_chain_;
  bool begun_ = false;
  Catalog catalog_;
  std::vector<std::string> names_;  // as cells
  std::map<std::pair<AccountId, AssetId>, Amount> holdings_;
  Height height_;
  u64 time_us_ = 0;
  Counts counts_;
};

}  // namespace sunbook
