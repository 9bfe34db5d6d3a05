#pragma once

#include "core/types.hpp"

namespace sunbook {

// What an engine's lanes have done. It depends on the lane map and on timing, so it is no part of the state.
struct LaneCounters {
  u64 rounds{};
  u64 full_rounds{};  // cut short because a lane had no more room
  u64 waits{};        // messages that a lane could not decide ahead of the matcher
  u64 examined{};     // orders that the matcher looked at as they came in
  u64 recalled{};     // of those, ones that their lane had taken for quiet
  u64 overtaken{};    // cancels and reductions of an order that had just gone
};

}  // namespace sunbook
