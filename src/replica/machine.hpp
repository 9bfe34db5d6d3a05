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
  // For queries. The reference engine's is a copy, which it makes when asked.
  [[nodiscard]] virtual const EngineState& state() const = 0;
};

// `restore` is given a new fast engine's state to fill, and may refuse.
Result<std::unique_ptr<Machine>> make_machine(EngineKind kind, const Venue& venue, GroupId group,
                                              const EngineOptions& options, EventSink& sink,
                                              const std::function<Result<>(EngineState&)>& restore);

}  // namespace sunbook
