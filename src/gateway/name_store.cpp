#include "gateway/name_store.hpp"

namespace sunbook {

NameStore::NameStore(Database& database, size_t most_unfiled)
    : database_(database), most_unfiled_(most_unfiled) {
  for (Rows rows = database.query("SELECT batch, names FROM new_names ORDER BY batch"); rows.next();) {
    last_batch_ = batch_before_sweep_ = rows.take<u64>();
    for (const Added& one : decode<std::vector<Added>>(rows.take<ByteView>()).value())
      unfiled_[{one.account, std::string(text_of(one.name))}] = one.naming;
  }
}

void NameStore::add(AccountId account, std::string_view name, const Naming& naming) {
  added_.push_back({.account = account, .name = Bytes(std::from_range, bytes_of(name)), .naming = naming});
  unfiled_[{account, std::string(name)}] = naming;
}

std::optional<NameStore::Naming> NameStore::find(AccountId account, std::string_view name) {
  if (const auto found = unfiled_.find({account, std::string(name)}); found != unfiled_.end())
    return found->second;
  Rows rows =
      database_.query("SELECT session, id, time FROM names WHERE account = ? AND name = ?", account, name);
  if (!rows.next()) return std::nullopt;
  Naming naming;
  rows.into(naming.place.session, naming.place.id, naming.time_us);
  return naming;
}

void NameStore::save() {
  constexpr size_t shortest_run = 1024;
  if (!added_.empty())
    database_.change("INSERT INTO new_names VALUES (?, ?)", ++last_batch_, encode(std::exchange(added_, {})));
  if (unfiled_.size() <= most_unfiled_) return;
  for (auto next = unfiled_.lower_bound(cursor_);
       unfiled_.size() + std::min(shortest_run, most_unfiled_ / 2) > most_unfiled_;
       next = unfiled_.erase(next)) {
    // A whole sweep has filed all that came before it began.
    if (next == unfiled_.end()) {
      database_.change("DELETE FROM new_names WHERE batch <= ?",
                       std::exchange(batch_before_sweep_, last_batch_));
      next = unfiled_.begin();
    }
    const auto& [name, naming] = *next;
    database_.change("INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?, ?)", name.first, name.second,
                     naming.place.session, naming.place.id, naming.time_us);
    cursor_ = name;
  }
}

}  // namespace sunbook
