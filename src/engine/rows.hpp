// An engine's state as rows, and back.
#pragma once

#include <functional>

#include "commitment/state_root.hpp"
#include "engine/state.hpp"

namespace sunbook {

using RowVisitor = std::function<void(const Row&)>;

// Every row comes after those that it refers to, and orders come in priority.
void for_each_row(const EngineState& state, const RowVisitor& visit);

// Adds a row to a new engine. It refuses a row that refers to a missing one, and an order out of its queue's
// turn. Check the root of the restored state, and never of the rows as listed, which may hold repeats.
Result<> restore_row(EngineState& state, const Row& row);

// Brings the root up to date with what has changed since the last call. `changed` gets the accounts that may
// have.
void fold_changes(EngineState& state, StateRoot& root, Team& team = one_thread(),
                  std::vector<AccountId>* changed = nullptr);

BookRow book_row(const EngineState& state, BookId id);

}  // namespace sunbook
