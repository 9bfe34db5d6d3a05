#pragma once

#include "market/tracker.hpp"
#include "replica/replica.hpp"
#include "venue/world.hpp"

namespace sunbook::test {

// The final log of three homes, with every kind of order, halts, auctions, closed sessions and handoffs.
class BusyLog {
 public:
  explicit BusyLog(u64 seed);

  // Shows a new tracker the commits in that range, and calls `after` with the state after each.
  void replay(const Tracker::Start& start, const Tracker::Sink& sink, Height first = {},
              Height last = {~u64{0}}, const std::function<void(const EngineState&)>& after = {}) const;
  [[nodiscard]] Height middle() const { return {commits_.size() / 2}; }

  World world;

 private:
  Message any_message();
  void interfere();

  Random random_;
  std::vector<Commit> commits_;
};

}  // namespace sunbook::test
