#pragma once

#include <boost/unordered/unordered_flat_map.hpp>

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

  explicit NameStore(Database& database, size_t generation_size = 65'536);

  void add(AccountId account, std::string_view name, const Naming& naming);
  std::optional<Naming> find(AccountId account, std::string_view name);
  // Before each commit.
  void save();

 private:
  using Name = std::pair<u32, std::string>;  // with its account
  struct Added {
    AccountId account;
    Bytes name;
    Naming naming;
  };

  using Generation = boost::unordered_flat_map<Name, Naming>;

  void begin_filing();

  Database& database_;
  size_t generation_size_;
  std::vector<Added> added_;
  Generation young_;
  Generation old_;
  std::vector<const Generation::value_type*> to_file_;  // of the old, the last first
  u64 last_batch_ = 0;
  u64 last_old_batch_ = 0;
};

}  // namespace sunbook
