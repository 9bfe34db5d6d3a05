#pragma once

#include <map>
#include "commitment/lattice_hash.hpp"
#include "core/codec.hpp"

namespace sunbook::chain {

// Rows of a chain's state, which remember what they were when they were last hashed.
template <class Key, class Value>
class Table {
 public:
  // Null if there is none.
  [[nodiscard]] const Value* find(const Key& key) const {
    const auto found = rows_.find(key);
    return found == rows_.end() ? nullptr : &found->second;
  }
  [[nodiscard]] const std::map<Key, Value>& rows() const { return rows_; }

  // Makes it if need be. The reference may be written through until the next `fold`.
  Value& edit(const Key& key) {
    remember(key);
    return rows_[key];
  }
  void erase(Key key) {
    remember(key);
    rows_.erase(key);
  }

  // Applies the net change. `number` tells the table from the others.
  void fold(LatticeHash& sum, u8 number, const auto& changed) {
    for (const auto& [key, before] : std::exchange(before_, {})) {
      const std::optional<Hash> now = digest(key);
      if (now == before) continue;
      if (before) sum.remove(encode(Element{number, *before}));
      if (now) sum.add(encode(Element{number, *now}));
      changed(key);
    }
  }

  void save(Bytes& out) const {
    append(out, u64{rows_.size()});
    for (const auto& [key, value] : rows_) {
      append(out, key);
      append(out, value);
    }
  }
  void load(Reader& reader) {
    while (!rows_.empty()) erase(rows_.begin()->first);
    for (auto left = reader.read<u64>(); left > 0 && reader.ok(); --left) {
      const auto key = reader.read<Key>();
      edit(key) = reader.read<Value>();
    }
  }

 private:
  struct Element {
    u8 table;
    Hash row;
  };

  void remember(const Key& key) {
    if (const auto [place, added] = before_.try_emplace(key); added) place->second = digest(key);
  }
  [[nodiscard]] std::optional<Hash> digest(const Key& key) const {
    const Value* value = find(key);
    return value != nullptr ? std::optional(derive("sunbook v1 chain row", {encode(key), encode(*value)}))
                            : std::nullopt;
  }

  std::map<Key, Value> rows_;
  std::map<Key, std::optional<Hash>> before_;
};

}  // namespace sunbook::chain
