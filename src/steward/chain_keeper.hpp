#pragma once

#include <deque>
#include "committee/briefing.hpp"
#include "steward/key_ring.hpp"

namespace sunbook::chain {

// Walks each session's hash chains: to check its anchors, to spare the thread that votes, and to disclose
// them.
class ChainKeeper {
 public:
  ChainKeeper(const Venue& venue, Seat seat, const KeyRing& ring)
      : length_(chain_length(venue.genesis())), seat_(seat), ring_(ring) {}

  void add(const AnchorKey& key) { waiting_.push_back(key); }
  // A key has come that some may have lacked.
  void retry() { waiting_.append_range(std::exchange(parked_, {})); }
  [[nodiscard]] bool has_work() const { return !waiting_.empty(); }
  // A few milliseconds' worth. `interval` is the current epoch's.
  std::vector<SeededChain> walk(const State& state, u32 interval);
  // Those that the state still needs.
  JudgeAnchors verdicts(const State& state);

  // The link with that index, which the caller must know to be safe to show. Nothing without the key.
  std::optional<Disclosure> disclose(const State& state, const AnchorKey& key, Seat sequencer, u32 index);

 private:
  [[nodiscard]] std::optional<Hash> head_of(const State& state, const AnchorKey& key, Seat sequencer) const;

  u32 length_;
  Seat seat_;
  const KeyRing& ring_;
  Epoch epoch_;  // of the last walk
  std::deque<AnchorKey> waiting_;
  std::vector<AnchorKey> parked_;
  std::map<AnchorKey, bool> verdicts_;
  std::map<std::tuple<Epoch, SessionKey, Seat>, HashChain> chains_;
};

}  // namespace sunbook::chain
