// What a lane and the matcher leave for each other within a round.
#pragma once

#include "engine/state.hpp"

namespace sunbook {

// A message's place in its round: its packet's place, then its own in the packet.
using Position = u32;
inline constexpr Position positions_per_packet = 16;
inline constexpr Position end_of_round = ~Position{0};

// A message that its lane has seen, and has yet to settle.
struct Step {
  // `quiet` and `examined` orders are in their queues already, with their funds reserved.
  enum class Kind : u8 { quiet, examined, take_off, reject, seen };

  Position position;
  Handle handle;
  SessionId session;
  u16 next;  // step of the same order, or 0
  Kind kind;
  Reason reason;  // of a reject, or of an examined order that the matcher refuses
  Message message;

  [[nodiscard]] Lots lots_off() const {
    return message.kind == MessageKind::reduce ? message.qty : Lots{~u32{0}};
  }
};

// The matcher has filled one of the lane's orders, or put it out.
struct Ruling {
  Position position;
  u32 turn;  // orders the rulings of all lanes
  Handle handle;
  Ticks price;
  Lots qty;
  Cause cause;
};

struct alignas(apart) Docket {
  Docket(const Limits& limits, size_t most_steps)
      : steps(most_steps + 1), first_steps(size_t{limits.orders} + 2) {
    examined.reserve(most_steps);
    rulings.reserve(2 * most_steps);
  }

  [[nodiscard]] auto used(this auto& self) { return std::span(self.steps).subspan(1, self.count); }

  std::vector<Step> steps;  // from 1
  u16 count = 0;
  Slab<u16> first_steps;      // by order, or 0
  std::vector<u64> examined;  // see `appointment`
  alignas(apart) std::vector<Ruling> rulings;
};

// A step that the matcher must look at. These sort by position.
constexpr u64 appointment(Position position, size_t lane, u16 step) {
  return u64{position} << 32U | lane << 16U | step;
}

}  // namespace sunbook
