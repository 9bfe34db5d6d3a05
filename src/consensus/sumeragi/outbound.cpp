#include "consensus/sumeragi/outbound.hpp"

namespace sunbook::sumeragi {

std::vector<NodeId> Outbound::in_turn(const Topology& topology, Time now) const {
  std::vector<NodeId> order = topology.collectors();
  std::ranges::stable_partition(
      order, [&](NodeId voter) { return voter == setup_.self || host_.is_heard(voter, now); });
  return order;
}

size_t Outbound::at_first(bool strained) const {
  return std::max(setup_.parameters.collectors, strained ? setup_.tuning.adaptive_collectors : 0) +
         setup_.tuning.parallel_fanout;
}

bool Outbound::is_collector(const Topology& topology, Time now) const {
  const size_t count = std::max(at_first(setup_.tuning.adaptive), setup_.parameters.redundant_collectors);
  return std::ranges::contains(in_turn(topology, now) | std::views::take(count), setup_.self);
}

void Outbound::begin(const Vote& vote, Bytes message, const Topology& topology, Time now) {
  vote_ = vote;
  message_ = std::move(message);
  order_ = in_turn(topology, now);
  // The next leader must hear of every lock.
  const bool to_leader = vote.step == Step::new_view;
  order_.insert(to_leader ? order_.begin() : order_.end(), topology.leader());
  sent_ = 0;
  widened_ = never;
  send_up_to(at_first(pacemaker_.is_strained(now)) + (to_leader ? 1 : 0));
  next_ = now + pacemaker_.timeout(Stage::collect_aggregator);
}

void Outbound::send_up_to(size_t count) {
  for (; sent_ < std::min(count, order_.size()); ++sent_) {
    if (order_[sent_] != setup_.self) host_.send(order_[sent_], message_);
  }
}

void Outbound::settle(const Vote& certified, Time now) {
  if (certified != vote_) return;
  if (widened_ != never)
    setup_.telemetry->stages[std::to_underlying(Stage::collect_aggregator)].add(
        now - std::exchange(widened_, never));
  stop();
}

Time Outbound::tick(Time now) {
  if (now < next_) return next_;
  if (sent_ == order_.size()) return next_ = never;
  Counters& counters = setup_.telemetry->counters;
  widened_ = std::min(widened_, now);
  const size_t before = sent_;
  if (sent_ < setup_.parameters.redundant_collectors) {
    send_up_to(setup_.parameters.redundant_collectors);
    counters.redundant_sends += sent_ - before;
  } else {
    send_up_to(order_.size());
    ++counters.gossip_fallback;
  }
  return next_ = now + pacemaker_.timeout(Stage::collect_aggregator);
}

}  // namespace sunbook::sumeragi
