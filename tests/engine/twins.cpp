#include "twins.hpp"

#include <gtest/gtest.h>

#include "invariants.hpp"

namespace sunbook::test {
namespace {

// Kind by kind. Within a kind the order stays, so a queue in the wrong order is a difference.
Rows by_kind(const Rows& rows) {
  Rows sorted;
  for (size_t kind = 0; kind < std::variant_size_v<Row>; ++kind) {
    for (const Row& row : rows) {
      if (row.index() == kind) sorted.push_back(row);
    }
  }
  return sorted;
}

}  // namespace

Applied FastEngine::apply(const Entry& entry) {
  const auto receipt = engine_.apply(entry);
  engine_.flush();
  return {.events = std::exchange(events_, {}),
          .outcome = receipt ? std::optional(receipt->outcome) : std::nullopt};
}

void FastEngine::queue(const Entry& entry) {
  const Bytes& payload = queued_.emplace_back(std::from_range, entry.payload);
  engine_.apply({.stamp = entry.stamp, .kind = entry.kind, .payload = payload});
}

Events FastEngine::finish() {
  engine_.flush();
  queued_.clear();
  return std::exchange(events_, {});
}

Rows FastEngine::rows() const {
  Rows rows;
  for_each_row(engine_.state(), [&](const Row& row) { rows.push_back(row); });
  return rows;
}

bool FastEngine::restore(const Rows& rows) {
  return std::ranges::all_of(rows,
                             [&](const Row& row) { return restore_row(engine_.state(), row).has_value(); });
}

Hash FastEngine::root() {
  fold_changes(engine_.state(), root_);
  return root_.root();
}

void FastEngine::consume(std::span<const Event> events, bool /*more*/) {
  for (const Event& event : events) events_.push_back(event);
}

Twins::Twins(const Limits& limits, const EngineOptions& options, const SignatureScheme& scheme)
    : scheme_(scheme), venue_(make_venue(limits, scheme)), reference_(venue_) {
  engines_.push_back(std::make_unique<FastEngine>(venue_, options));
}

void Twins::add_engine(const EngineOptions& options) {
  check_events();
  const Rows snapshot = engines_.back()->rows();
  engines_.push_back(std::make_unique<FastEngine>(venue_, options));
  EXPECT_TRUE(engines_.back()->restore(snapshot)) << "after entry " << entries_;
}

void Twins::add_lanes(const EngineOptions& options) {
  add_engine(options);
  lagging_.insert(engines_.back().get());
}

void Twins::check_events() const {
  const Events expected = std::exchange(unchecked_, {});
  for (const auto& engine : engines_) {
    if (!lagging_.contains(engine.get())) continue;
    const Events events = engine->finish();
    const auto [got, wanted] = std::ranges::mismatch(events, expected);
    ASSERT_EQ(Events(got, std::ranges::next(got, 3, events.end())),
              Events(wanted, std::ranges::next(wanted, 3, expected.end())))
        << "before entry " << entries_;
  }
}

Applied Twins::apply(EntryKind kind, ByteView payload) {
  const Entry entry{.stamp = now_, .kind = kind, .payload = payload};
  wait({1});
  ++entries_;
  Applied expected = reference_.apply(entry);
  if (!lagging_.empty()) unchecked_.append_range(expected.events);
  for (const auto& engine : engines_) {
    if (lagging_.contains(engine.get())) {
      engine->queue(entry);
      continue;
    }
    const Applied fast = engine->apply(entry);
    EXPECT_EQ(fast.events, expected.events) << "entry " << entries_ << ": " << to_hex(payload);
    EXPECT_EQ(fast.outcome, expected.outcome) << "entry " << entries_ << ": " << to_hex(payload);
  }

  // Every message has some answer, so a packet was taken just if there are events.
  if (kind != EntryKind::control && !expected.events.empty()) {
    ++packets_[Request::parse(payload)->header().session];
  }
  if (expected.outcome) note(std::get<Transaction>(*decode<Control>(payload)), *expected.outcome);
  return expected;
}

void Twins::note(const Transaction& transaction, Outcome outcome) {
  ++nonces_[transaction.body.signer];
  if (outcome.reason != Reason::ok) return;
  if (const auto* credit = std::get_if<Credit>(&transaction.body.action)) {
    credits_less_debits_[credit->asset] += credit->amount;
  } else if (const auto* debit = std::get_if<Debit>(&transaction.body.action)) {
    credits_less_debits_[debit->asset] -= debit->amount;
  }
}

Transaction Twins::sign(AccountId signer, const Action& action) {
  return make_transaction(venue_, key(signer), signer, nonces_[signer] + 1, action);
}

Bytes Twins::packet(SessionId session, std::span<const Message> messages) {
  // The tags stay zero: they are checked before a packet is logged, not by the engine.
  Bytes bytes(request_size(messages.size()));
  write_request(bytes.data(), {.session = session, .number = packets_[session] + 1}, messages);
  return bytes;
}

void Twins::check_rows() const {
  check_events();
  const Rows expected = rows();
  for (const auto& engine : engines_) {
    const Rows fast = by_kind(engine->rows());
    const auto [got, wanted] = std::ranges::mismatch(fast, expected);
    ASSERT_TRUE(got == fast.end() && wanted == expected.end())
        << "after entry " << entries_ << "\n     fast: " << (got == fast.end() ? "none" : describe(*got))
        << "\nreference: " << (wanted == expected.end() ? "none" : describe(*wanted));
  }
  EXPECT_EQ(find_broken_invariant(expected, credits_less_debits_), std::nullopt)
      << "after entry " << entries_;
}

void Twins::check_roots() {
  check_events();
  RowSet afresh;
  for (const Row& row : rows()) afresh.add(row);
  for (const auto& engine : engines_) {
    EXPECT_EQ(to_hex(engine->root()), to_hex(afresh.root())) << "after entry " << entries_;
  }
}

}  // namespace sunbook::test
