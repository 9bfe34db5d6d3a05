#pragma once

#include "peer/membership.hpp"
#include "steward/chain_keeper.hpp"
#include "steward/fairness_meter.hpp"
#include "steward/notary.hpp"

namespace sunbook::chain {

// A chain's voter, on the thread that replays: all that it owes the chain besides votes on blocks. It works
// that out from the final state, and says it again until the state has it, so nothing is lost by a restart or
// a lost item.
class Steward {
 public:
  struct Output {
    std::vector<Item> items;
    std::optional<Briefing> briefing;
  };

  Steward(const Membership& membership, const Timing& timing, DatagramSink& clients);

  // With a replica that it has not followed so far.
  void start(Replica& replica);
  void apply(const Commit& commit);
  void take(Findings findings);
  void receive(ByteView datagram, const Address& from, Time now);
  // Call after any of those, and by the time that it returns. A voter that is not `current` only briefs.
  Time tick(bool current, Time now);
  Output take_output() { return std::exchange(output_, {}); }

  // The newest that is safe to show of a chain of the current epoch.
  std::optional<Disclosure> disclose(const SessionKey& session, Seat sequencer);
  // Of the epochs that it has yet to report on.
  [[nodiscard]] std::vector<Fairness> fairness() const;

 private:
  [[nodiscard]] const State& state() const { return replica_->chain()->state(); }
  [[nodiscard]] const Tip& tip() const { return replica_->tip(); }
  Briefing& briefing();
  void brief();
  void review(Time now);
  void offer(const Action& action, Time now);
  void sign_commits(Time now);
  void press_charges(Time now);
  bool complete(WrongExclusion& proof);
  void forget_fairness();
  void report_fairness(Time now);
  [[nodiscard]] Fairness fairness(const KeyId& of) const;

  const Membership& membership_;
  const Venue& venue_;
  Seat seat_;
  Duration patience_;
  Replica* replica_ = nullptr;
  KeyRing ring_;
  ChainKeeper chains_{venue_, seat_, ring_};
  Notary notary_;
  FairnessMeter meter_;
  std::vector<Evidence> charges_;
  std::map<Hash, Time> offered_;  // lately, by content
  u64 nonce_ = 0;
  Height briefed_;
  bool has_news_ = false;
  Time review_at_;
  Output output_;
};

}  // namespace sunbook::chain
