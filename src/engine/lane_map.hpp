#pragma once

#include <algorithm>
#include <vector>

#include "core/team.hpp"

namespace sunbook {

// Which lane owns an account, with its sessions, balances and orders. Each node has its own.
struct LaneMap {
  u32 count = 1;
  std::vector<AccountId> dedicated;  // each has one of the last lanes to itself; fewer than `count`

  [[nodiscard]] u8 lane_of(AccountId account) const {
    const size_t pooled = count - dedicated.size();
    const auto own = std::ranges::find(dedicated, account);
    return static_cast<u8>(own != dedicated.end() ? pooled + static_cast<size_t>(own - dedicated.begin())
                                                  : account.value % pooled);
  }
};

}  // namespace sunbook
