#pragma once

#include "engine/engine.hpp"

namespace sunbook {

class Replica;

// Is shown one group's replay, entry by entry. The replica must run the fast engine on one lane.
class Witness : public Interface {
 public:
  [[nodiscard]] virtual GroupId group() const = 0;
  // It has seen the log up to here, so a replay should begin no later.
  [[nodiscard]] virtual Height height() const = 0;

  // Around each commit. If `begin` returns false it is shown nothing of that one.
  virtual bool begin(const Replica& replica) = 0;
  virtual void end(const Replica& replica) = 0;
  // With all that the entry did, and the state that it left.
  virtual void see(const Entry& entry, std::span<const Event> events, const std::optional<Outcome>& outcome,
                   const EngineState& state) = 0;
};

}  // namespace sunbook
