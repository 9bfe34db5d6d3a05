#pragma once

#include "client/feed_book.hpp"
#include "market/catalog.hpp"

namespace sunbook {

using CatalogPtr = std::shared_ptr<const Catalog>;

// The present, as the chronicles so far leave it.
class Mirror {
 public:
  explicit Mirror(u64 first_update) : first_update_(first_update) {}

  void add(const Chronicle& chronicle);

  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  // For what outlives the turn.
  [[nodiscard]] CatalogPtr shared_catalog() const { return catalog_; }
  [[nodiscard]] const FeedBooks& books() const { return books_; }
  // It rises with each event of the book's feed.
  [[nodiscard]] u64 update_id(BookId book) const { return first_update_ + of(book).updates; }
  [[nodiscard]] Ticks last_trade(BookId book) const { return of(book).last_trade; }
  [[nodiscard]] BalanceRow balance(AccountId account, AssetId asset) const;
  // Null unless it is open.
  [[nodiscard]] const SessionRow* session(SessionId id) const;
  [[nodiscard]] const std::string& name_of(AccountId account) const { return names_.at(account.value - 1); }

  [[nodiscard]] Height height() const { return height_; }
  [[nodiscard]] Epoch epoch() const { return epoch_; }
  // Of the group's last final block.
  [[nodiscard]] u64 time_us() const { return time_us_; }

 private:
  struct Figures {
    u64 updates = 0;
    Ticks last_trade;
  };

  [[nodiscard]] const Figures& of(BookId book) const { return figures_.at(book.value); }

  u64 first_update_;
  CatalogPtr catalog_ = std::make_shared<const Catalog>();
  FeedBooks books_;
  std::vector<Figures> figures_;
  std::map<std::pair<AccountId, AssetId>, BalanceRow> balances_;
  std::map<SessionId, SessionRow> sessions_;
  std::vector<std::string> names_;
  Height height_;
  Epoch epoch_;
  u64 time_us_ = 0;
};

// By this machine's clock.
u64 unix_micros();

}  // namespace sunbook
