#include "replica/machine.hpp"

#include "reference/engine.hpp"

namespace sunbook {
namespace {

class FastMachine final : public Machine {
 public:
  FastMachine(const Venue& venue, GroupId group, const EngineOptions& options, EventSink& sink)
      : engine(venue, options, sink, group), team_(*options.team) {}

  void apply(std::span<const Entry> entries, const ReceiptSink& receipts) override {
    apply_batch(engine, entries, receipts);
  }
  void flush() override { engine.flush(); }

  void for_each_row(const RowVisitor& visit) const override { sunbook::for_each_row(engine.state(), visit); }

  Hash root() override {
    fold();
    return root_.root();
  }

  void fold() override { fold_changes(engine.state(), root_, team_); }
  [[nodiscard]] const EngineState& state() const override { return engine.state(); }

  Engine engine;

 private:
  Team& team_;
  StateRoot root_;
};

// Nothing that it signs has passed through the fast engine.
class ReferenceMachine final : public Machine {
 public:
  ReferenceMachine(const Venue& venue, GroupId group, EngineOptions options, EventSink& sink,
                   const Machine& start)
      : venue_(venue), options_(std::move(options)), sink_(sink), engine_(venue, group) {
    start.for_each_row([&](const Row& row) { engine_.restore(row); });
  }

  void apply(std::span<const Entry> entries, const ReceiptSink& receipts) override {
    copy_.reset();
    for (const Entry& entry : entries) {
      const auto [events, outcome] = engine_.apply(entry);
      sink_.consume(events, false);
      if (!outcome) continue;
      const TransactionBody body = std::get<Transaction>(decode<Control>(entry.payload).value()).body;
      receipts({.transaction = venue_.digest(body), .turn = body.turn(), .outcome = *outcome});
    }
  }

  void for_each_row(const RowVisitor& visit) const override {
    std::vector<Row> rows = engine_.rows();
    // A book names the account that takes its fees.
    std::ranges::stable_partition(rows, [](const Row& row) {
      return !std::holds_alternative<BookRow>(row) && !std::holds_alternative<OrderRow>(row);
    });
    std::ranges::for_each(rows, visit);
  }

  Hash root() override {
    RowSet rows;
    for (const Row& row : engine_.rows()) rows.add(row);
    return rows.root();
  }

  [[nodiscard]] const EngineState& state() const override {
    if (!copy_) {
      copy_ = std::make_unique<EngineState>(venue_.limits(), options_);
      for_each_row([&](const Row& row) { invariant(restore_row(*copy_, row).has_value()); });
    }
    return *copy_;
  }

 private:
  const Venue& venue_;
  EngineOptions options_;
  EventSink& sink_;
  reference::Engine engine_;
  mutable std::unique_ptr<EngineState> copy_;
};

}  // namespace

Result<std::unique_ptr<Machine>> make_machine(EngineKind kind, const Venue& venue, GroupId group,
                                              const EngineOptions& options, EventSink& sink,
                                              const std::function<Result<>(EngineState&)>& restore) {
  auto fast = std::make_unique<FastMachine>(venue, group, options, sink);
  if (auto restored = restore(fast->engine.state()); !restored) return refuse(restored.error());
  if (kind == EngineKind::fast) return fast;
  return std::make_unique<ReferenceMachine>(venue, group, options, sink, *fast);
}

}  // namespace sunbook
