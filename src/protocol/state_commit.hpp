// What a chain's voters sign of its state, once in each second of log time.
#pragma once

#include "protocol/epoch.hpp"

namespace sunbook::chain {

struct StateCommit {
  static constexpr std::string_view context = "sunbook v1 state commit";
  Epoch epoch;
  Height height;
  u64 second{};
  Hash log_hash{};    // the id of that height's block
  Hash state_root{};  // of everything, as in a checkpoint
  Hash balances{};    // the root of the balance tree
  Hash orders{};      // the checksum of the resting orders' lattice hash
  u64 order_count{};
  std::vector<BlockHeight> blocks;  // each group's last
  Hash parameters{};
  Hash keys{};      // of the charter that each home has
  Hash previous{};  // the digest of the commit before
};

}  // namespace sunbook::chain
