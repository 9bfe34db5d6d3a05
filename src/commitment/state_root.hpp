#pragma once

#include <tuple>

#include "commitment/lattice_hash.hpp"
#include "protocol/state.hpp"

namespace sunbook {

// The root of a set of rows.
class RowSet {
 public:
  void add(const Row& row);
  void remove(const Row& row);
  void join(const RowSet& other) { lattice_.join(other.lattice_); }
  [[nodiscard]] Hash root() const;
  [[nodiscard]] const LatticeHash& lattice() const { return lattice_; }

 private:
  LatticeHash lattice_;
};

// The whole state's, from the root of the venue-wide rows and that of each group's.
Hash venue_root(const Hash& directory, const std::vector<Hash>& groups);

// Follows a changing state by the net change: it remembers what each slot held when it last looked, so an
// order that comes and goes between two looks costs no hashing.
class StateRoot {
 public:
  // Says what a slot of the table of `T`s holds now. Slots are the caller's own, and should be dense.
  template <class T>
  void update(size_t slot, const std::optional<T>& row) {
    auto& table = std::get<Table<T>>(tables_);
    if (slot >= table.size()) table.resize(slot + 1);
    std::optional<T>& known = table[slot];
    if (known == row) return;
    if (known) rows_.remove(*known);
    if (row) rows_.add(*row);
    known = row;
  }

  // Tables with slots of their own, which threads can update side by side. The count never changes.
  std::span<StateRoot> parts(size_t count) {
    parts_.resize(count);
    return parts_;
  }

  [[nodiscard]] RowSet rows_of_parts() const;
  [[nodiscard]] Hash root() const;

 private:
  template <class T>
  using Table = std::vector<std::optional<T>>;
  template <class... T>
  static std::tuple<Table<T>...> tables_for(const std::variant<T...>&);

  RowSet rows_;
  decltype(tables_for(Row{})) tables_;
  std::vector<StateRoot> parts_;
};

}  // namespace sunbook
