#pragma once

#include <map>

#include "engine/rows.hpp"

namespace sunbook {

// The venue's accounts, which consensus blocks create and every group shares.
class Directory {
 public:
  explicit Directory(const Venue& venue) : venue_(venue) {}

  [[nodiscard]] Reason authorize(const Transaction& transaction) const;
  // Does nothing with a transaction that is not authorized. One for the schedule only uses its nonce here,
  // and has no outcome.
  std::optional<Outcome> apply(const Transaction& transaction);

  Outcome create(const CreateAccount& account);

  [[nodiscard]] u64 admin_nonce() const { return row_.admin_nonce; }
  [[nodiscard]] std::span<const NameRow> accounts() const { return accounts_; }
  [[nodiscard]] const NameRow* find(const Name& name) const;
  [[nodiscard]] const NameRow* find(AccountId id) const;

  // As for an engine's rows.
  void for_each_row(const RowVisitor& visit) const;
  void restore(const DirectoryRow& row) { row_ = row; }
  Result<> restore(const NameRow& row);
  void fold_changes(StateRoot& root);

 private:
  const Venue& venue_;
  DirectoryRow row_;
  std::vector<NameRow> accounts_;
  std::map<Name, AccountId> ids_;
  size_t folded_ = 0;
};

}  // namespace sunbook
