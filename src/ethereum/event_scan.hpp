// Reads the contract's events in order, and misses none, whatever a provider leaves out or limits.
#pragma once

#include "ethereum/contract.hpp"

namespace sunbook::ethereum {

class EventScan {
 public:
  explicit EventScan(Contract& contract) : contract_(contract) {}

  // Goes on after the event with that number, which is in that block. For 0 the block is not read.
  void skip_to(u64 number, u64 block);
  [[nodiscard]] u64 last_read() const { return read_; }
  // Adds those up to that block to `out`, until it has `enough`. What it has added stands if it throws
  // Failure.
  void read(u64 last_block, size_t enough, std::vector<chain::BridgeEvent>& out);

 private:
  Contract& contract_;
  u64 read_ = 0;
  u64 read_in_ = 0;
  u64 next_block_ = 0;
  u64 span_ = 1000;  // of blocks in a query
  u64 successes_ = 0;
};

}  // namespace sunbook::ethereum
