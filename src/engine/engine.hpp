#pragma once

#include "engine/events.hpp"
#include "engine/state.hpp"
#include "protocol/entry.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

struct Receipt {
  Hash transaction{};  // the digest that was signed
  Turn turn;
  Outcome outcome;
};

// One group's books, accounts and sessions: a pure function of its log. Any entry is safe to apply, and one
// that is not valid does nothing. Events reach the sink by the next `flush` at the latest.
class Engine {
 public:
  Engine(const Venue& venue, const EngineOptions& options, EventSink& sink)
      : venue_(venue), state_(venue.limits(), options), events_(sink) {}

  // Returns a receipt if the entry is a transaction that used its nonce.
  std::optional<Receipt> apply(const Entry& entry);
  std::optional<Receipt> apply(Time stamp, const Control& control);
  void apply(Time stamp, const Request& request);
  void flush() { events_.flush(); }

  // The two halves of a transaction, for a caller that logs it in between, or needs no signature.
  [[nodiscard]] Reason authorize(const Transaction& transaction) const;
  Outcome execute(Time stamp, AccountId signer, const Action& action);

  [[nodiscard]] auto& state(this auto& self) { return self.state_; }

 private:
  void admit(const AdmitAccount& admit);
  void begin_auctions();
  void uncross(Time stamp, BookId id);
  void roll(Date date);

  const Venue& venue_;
  EngineState state_;
  EventBuffer events_;
};

}  // namespace sunbook
