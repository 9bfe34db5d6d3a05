#pragma once

#include "history/database.hpp"
#include "market/chronicle.hpp"

namespace sunbook {

// Every name that an account has given an order. Clients draw names at random, so filing each at once would
// rewrite a page for it. The newest are only appended, and are filed later in runs, in the order of the
// table.
class NameStore {
 public:
  struct Naming {
    OrderPlace place;
    u64 time_us{};
  };

  explicit NameStore(Database& database, size_t most_unfiled = size_t{1} << 17U);

  void add(AccountId account, std::string_view name, const Naming& naming);
  std::optional<Naming> find(AccountId account, std::string_view name);
  // Before each commit.
  void save();

 private:
  using Name = std::pair<AccountId, std::string>;
  struct Added {
    AccountId account;
    Bytes name;
    Naming naming;
  };

  Database& database_;
  size_t most_unfiled_;
  std::vector<Added> added_;
  std::map<Name, Naming> unfiled_;
  Name cursor_;
  u64 last_batch_ = 0;
  u64 batch_before_sweep_ = 0;
};

}  // namespace sunbook
