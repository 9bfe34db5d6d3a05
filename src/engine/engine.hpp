#pragma once

#include "engine/events.hpp"
#include "engine/lanes/counters.hpp"
#include "engine/state.hpp"
#include "protocol/entry.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

struct Receipt {
  Hash transaction{};  // the digest that was signed
  Turn turn;
  Outcome outcome;
};

class Rounds;

// One group's books, accounts and sessions: a pure function of its log. Any entry is safe to apply, and one
// that is not valid does nothing. Events reach the sink by the next `flush` at the latest. With lanes a
// packet may not run before then either, and its bytes must last.
class Engine {
 public:
  Engine(const Venue& venue, const EngineOptions& options, EventSink& sink, GroupId group = first_group);
  ~Engine();

  // Returns a receipt if the entry is a transaction that used its nonce, or a chain's action.
  std::optional<Receipt> apply(const Entry& entry);
  std::optional<Receipt> apply(Time stamp, const Control& control);
  void apply(Time stamp, const Request& request);
  void flush();

  // The two halves of a transaction, for a caller that logs it in between, or needs no signature.
  [[nodiscard]] Reason authorize(const Transaction& transaction) const;
  Outcome execute(Time stamp, AccountId signer, const Action& action);

  [[nodiscard]] auto& state(this auto& self) { return self.state_; }
  [[nodiscard]] LaneCounters lane_counters() const;

 private:
  void admit(const AdmitAccount& admit);
  void do_what_is_due(Time stamp);
  void begin_auctions();
  void uncross(Time stamp, BookId id);
  void roll(Date date);

  const Venue& venue_;
  GroupId group_;
  EngineState state_;
  EventBuffer events_;
  std::unique_ptr<Rounds> rounds_;  // null with one lane
};

}  // namespace sunbook
