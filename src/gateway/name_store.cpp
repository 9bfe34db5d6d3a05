#include "gateway/name_store.hpp"

namespace sunbook {

NameStore::NameStore(Database& database, size_t generation_size)
    : database_(database), generation_size_(generation_size) {
  for (Rows rows = database.query("SELECT batch, names FROM new_names ORDER BY batch"); rows.next();) {
    last_batch_ = rows.take<u64>();
    for (const Added& one : decode<std::vector<Added>>(rows.take<ByteView>()).value())
      young_[{one.account.value, std::string(text_of(one.name))}] = one.naming;
  }
}

void NameStore::add(AccountId account, std::string_view name, const Naming& naming) {
  added_.push_back({.account = account, .name = Bytes(std::from_range, bytes_of(name)), .naming = naming});
  young_[{account.value, std::string(name)}] = naming;
}

std::optional<NameStore::Naming> NameStore::find(AccountId account, std::string_view name) {
  const Name key(account.value, name);
  for (const Generation* generation : {&young_, &old_}) {
    if (const auto found = generation->find(key); found != generation->end()) return found->second;
  }
  Rows rows =
      database_.query("SELECT session, id, time FROM names WHERE account = ? AND name = ?", account, name);
  if (!rows.next()) return std::nullopt;
  Naming naming;
  rows.into(naming.place.session, naming.place.id, naming.time_us);
  return naming;
}

// The old are filed as fast as the young come, so they are gone when the young are many enough to follow.
void NameStore::save() {
  constexpr size_t shortest_run = 1024;
  if (added_.empty()) return;
  database_.change("INSERT INTO new_names VALUES (?, ?)", ++last_batch_, encode(std::exchange(added_, {})));
  const size_t room = generation_size_ - std::min(generation_size_, young_.size());
  for (; to_file_.size() > room / shortest_run * shortest_run; to_file_.pop_back()) {
    const auto& [name, naming] = *to_file_.back();
    database_.change("INSERT OR REPLACE INTO names VALUES (?, ?, ?, ?, ?)", name.first, name.second,
                     naming.place.session, naming.place.id, naming.time_us);
  }
  if (room == 0) begin_filing();
}

void NameStore::begin_filing() {
  database_.change("DELETE FROM new_names WHERE batch <= ?", std::exchange(last_old_batch_, last_batch_));
  old_.swap(young_);
  young_.clear();
  for (const auto& one : old_) to_file_.push_back(&one);
  std::ranges::sort(to_file_, [](const auto* a, const auto* b) { return a->first > b->first; });
}

}  // namespace sunbook
