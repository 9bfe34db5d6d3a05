// The fast engine and the reference engine, side by side on one log.
#pragma once

#include <map>
#include <memory>

#include <deque>
#include <set>
#include "engine/engine.hpp"
#include "engine/rows.hpp"
#include "printing.hpp"
#include "reference/engine.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

using reference::Applied;
using Events = std::vector<Event>;
using Rows = std::vector<Row>;

inline constexpr Limits roomy_limits{.orders = 4096,
                                     .orders_per_account = 4096,
                                     .accounts = 8,
                                     .sessions = 16,
                                     .sessions_per_account = 16,
                                     .assets = 4,
                                     .books = 8,
                                     .messages_per_second = 1'000'000'000};

// The base point of X25519, which is as good a session key as any.
inline constexpr PublicKey session_key{9};

template <class T>
std::vector<T> only(const Rows& rows) {
  std::vector<T> found;
  for (const Row& row : rows) {
    if (const T* chosen = std::get_if<T>(&row)) found.push_back(*chosen);
  }
  return found;
}

// The fast engine with the reference engine's interface.
class FastEngine final : EventSink {
 public:
  FastEngine(const Venue& venue, const EngineOptions& options) : engine_(venue, options, *this) {}

  Applied apply(const Entry& entry);
  // Lets lanes gather many packets in a round. Its events come with the next `finish`.
  void queue(const Entry& entry);
  Events finish();
  [[nodiscard]] LaneCounters lane_counters() const { return engine_.lane_counters(); }
  [[nodiscard]] Rows rows() const;
  // Stops at the first row that is refused.
  [[nodiscard]] bool restore(const Rows& rows);
  Hash root();

 private:
  void consume(std::span<const Event> events, bool more) override;

  Engine engine_;
  StateRoot root_;
  std::deque<Bytes> queued_;
  Events events_;
};

// Gives each entry to every engine, and fails the test if their answers differ.
class Twins {
 public:
  explicit Twins(const Limits& limits = roomy_limits, const EngineOptions& options = {},
                 const SignatureScheme& scheme = cheap_signatures());
  Twins(const Twins&) = delete;
  Twins& operator=(const Twins&) = delete;

  // One more fast engine, restored from the rows of the newest.
  void add_engine(const EngineOptions& options);

  // The same, for one that is compared only when the rows are, so that its rounds are long.
  void add_lanes(const EngineOptions& options);
  [[nodiscard]] LaneCounters lane_counters() const { return engines_.back()->lane_counters(); }

  [[nodiscard]] const Venue& venue() const { return venue_; }
  [[nodiscard]] SigningKey key(AccountId signer) const { return key_of(signer, scheme_); }
  // The next entry's stamp. An entry takes a nanosecond.
  [[nodiscard]] Time now() const { return now_; }
  void wait(Duration span) { now_ = now_ + span; }

  Applied apply(EntryKind kind, ByteView payload);
  Applied log(const Control& control) { return apply(EntryKind::control, encode(control)); }

  // With the next nonce or packet number.
  Transaction sign(AccountId signer, const Action& action);
  Bytes packet(SessionId session, std::span<const Message> messages);

  Applied admit(AccountId account) { return log(AdmitAccount{account, key(account).public_key}); }
  Outcome act(AccountId signer, const Action& action) { return log(sign(signer, action)).outcome.value(); }
  Events send(SessionId session, const std::vector<Message>& messages) {
    return apply(EntryKind::packet, packet(session, messages)).events;
  }

  // The reference engine's.
  [[nodiscard]] Rows rows() const { return reference_.rows(); }
  // Every engine has the same rows, and they keep the invariants.
  void check_rows() const;
  // Every root that was kept up to date by changes is the one that the rows give afresh.
  void check_roots();

 private:
  void check_events() const;
  void note(const Transaction& transaction, Outcome outcome);

  const SignatureScheme& scheme_;
  Venue venue_;
  reference::Engine reference_;
  std::vector<std::unique_ptr<FastEngine>> engines_;
  std::set<const FastEngine*> lagging_;
  mutable Events unchecked_;
  Time now_ = start_time;
  u64 entries_ = 0;
  std::map<AccountId, u64> nonces_;
  std::map<SessionId, PacketSeq> packets_;
  std::map<AssetId, Amount> credits_less_debits_;
};

}  // namespace sunbook::test
