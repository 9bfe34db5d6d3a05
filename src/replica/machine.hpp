#pragma once

#include "replica/replay.hpp"

namespace sunbook {

SUNBOOK_ENUM(EngineKind, fast, reference)

// Either engine, as a replica uses it.
class Machine : public Interface {
 public:
  virtual void apply(std::span<const Entry> entries, const ReceiptSink& receipts) = 0;
  // The entries must last until this, by when all their events have reached the sink.
  virtual void flush() {}

  // In an order that `restore_row` takes.
  virtual void for_each_row(const RowVisitor& visit) const = 0;
  virtual Hash root() = 0;

  // Does some of the next root's work now, if that saves any.
  virtual void fold() {}
  // In chain mode. The last two are as of the last `root`: the resting orders' rows, and the accounts that
  // may have changed since the last call.
  virtual chain::Output take_output() = 0;
  [[nodiscard]] virtual u64 bid_plus_ask(BookId book) const = 0;  // 0 unless it has both
  [[nodiscard]] virtual SessionRow session_in_slot_of(SessionId session) const = 0;
  [[nodiscard]] virtual RowSet orders() const = 0;
  virtual std::vector<AccountId> take_changed() = 0;
  // For queries. The reference engine's is a copy, which it makes when asked.
  [[nodiscard]] virtual const EngineState& state() const = 0;
};

// `restore` is given a new fast engine's state to fill, and may refuse.
Result<std::unique_ptr<Machine>> make_machine(EngineKind kind, const Venue& venue, GroupId group,
                                              const EngineOptions& options, EventSink& sink,
                                              const std::function<Result<>(EngineState&)>& restore);

}  // namespace sunbook
