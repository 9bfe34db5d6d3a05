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

  void fold() override {
    fold_changes(engine.state(), root_, team_, engine.state().escrow ? &changed_ : nullptr);
  }
  chain::Output take_output() override { return std::exchange(engine.state().escrow->output, {}); }
  [[nodiscard]] u64 bid_plus_ask(BookId id) const override {
    const Book& book = engine.state().book(id);
    const auto [bid, ask] = std::pair(book[Side::buy].best_price(), book[Side::sell].best_price());
    return bid.zero() || ask.zero() ? 0 : u64{bid.value} + ask.value;
  }
  [[nodiscard]] SessionRow session_in_slot_of(SessionId session) const override {
    return engine.state().session(session);
  }
  [[nodiscard]] RowSet orders() const override { return root_.rows_of_parts(); }
  std::vector<AccountId> take_changed() override { return std::exchange(changed_, {}); }
  [[nodiscard]] const EngineState& state() const override { return engine.state(); }

  Engine engine;

 private:
  Team& team_;
  StateRoot root_;
  std::vector<AccountId> changed_;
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
      if (outcome && entry.kind == EntryKind::directive) receipts({.outcome = *outcome});
      if (!outcome || entry.kind == EntryKind::directive) continue;
      const TransactionBody body = std::get<Transaction>(decode<Control>(entry.payload).value()).body;
      receipts({.transaction = venue_.digest(body), .turn = body.turn(), .outcome = *outcome});
    }
  }

  void for_each_row(const RowVisitor& visit) const override {
    std::vector<Row> rows = engine_.rows();
    // A book names the account that takes its fees.
    std::ranges::stable_partition(rows, [](const Row& row) {
      return !std::holds_alternative<BookRow>(row) && !std::holds_alternative<OrderRow>(row) &&
             !std::holds_alternative<HoldRow>(row);
    });
    std::ranges::for_each(rows, visit);
  }

  Hash root() override {
    RowSet rows;
    orders_ = {};
    for (const Row& row : engine_.rows()) (std::holds_alternative<OrderRow>(row) ? orders_ : rows).add(row);
    rows.join(orders_);
    return rows.root();
  }

  chain::Output take_output() override { return engine_.take_output(); }
  [[nodiscard]] u64 bid_plus_ask(BookId book) const override { return engine_.bid_plus_ask(book); }
  [[nodiscard]] SessionRow session_in_slot_of(SessionId session) const override {
    return engine_.session_in_slot_of(session);
  }
  [[nodiscard]] RowSet orders() const override { return orders_; }
  std::vector<AccountId> take_changed() override {
    std::vector<AccountId> all;
    for (u32 id = 1; id <= state().account_count; ++id) all.push_back({id});
    return all;
  }

  [[nodiscard]] const EngineState& state() const override {
    if (!copy_) {
      copy_ = std::make_unique<EngineState>(venue_.limits(), options_);
      if (venue_.genesis().chain) copy_->escrow = std::make_unique<Escrow>(venue_.limits());
      for_each_row([&](const Row& row) { invariant(restore_row(*copy_, row).has_value()); });
    }
    return *copy_;
  }

 private:
  const Venue& venue_;
  EngineOptions options_;
  EventSink& sink_;
  reference::Engine engine_;
  RowSet orders_;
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
