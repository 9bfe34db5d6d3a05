#include "ethereum/event_scan.hpp"

#include <fmt/format.h>
#include "runtime/system.hpp"

namespace sunbook::ethereum {

namespace {

constexpr u64 widest_span = 10'000;
constexpr u64 successes_before_widening = 8;

}  // namespace

void EventScan::skip_to(u64 number, u64 block) {
  next_block_ = read_in_ = number == 0 ? contract_.number("DEPLOYED_IN()") : block;
  read_ = number;
}

void EventScan::read(u64 last_block, size_t enough, std::vector<chain::BridgeEvent>& out) {
  // A provider's node that lags says that a block has no logs, and not that it lacks the block.
  const auto start_over = [&] {
    next_block_ = read_in_;
    contract_.rpc().try_another();
    throw Failure(fmt::format("the provider has left out the contract's event {}", read_ + 1));
  };
  const u64 count = contract_.number("events()", {}, quantity(last_block));
  while (read_ < count && out.size() < enough && !stop_requested()) {
    if (next_block_ > last_block) start_over();
    const u64 end = std::min(last_block, next_block_ + span_ - 1);
    std::vector<chain::BridgeEvent> events;
    try {
      events = contract_.events_between(next_block_, end);
    } catch (const Failure& failure) {
      // Each provider has its own limit, and its own words for it. Some just do not answer.
      span_ = std::max<u64>((end - next_block_ + 1) / 2, 1);
      successes_ = 0;
      if (end == next_block_ || dynamic_cast<const Refusal*>(&failure) == nullptr) throw;
      continue;
    }
    for (const chain::BridgeEvent& event : events) {
      if (event.number <= read_) continue;
      if (event.number != read_ + 1 || event.block > end) start_over();
      out.push_back(event);
      std::tie(read_, read_in_) = std::pair(event.number, event.block);
    }
    next_block_ = end + 1;
    if (++successes_ % successes_before_widening == 0) span_ = std::min(span_ * 2, widest_span);
  }
}

}  // namespace sunbook::ethereum
