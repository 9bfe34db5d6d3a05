#include "consensus/sumeragi/topology.hpp"

namespace sunbook::sumeragi {

Topology::Topology(const Roster& roster, const SlotTerms& terms, u64 round) : order_(roster.voters) {
  Bytes draws(sizeof(u64) * order_.size());
  expand({bytes_of("sunbook v1 topology"), terms.seed, encode(slot_of(round))}, draws);
  for (size_t i = order_.size() - 1; i > 0; --i)
    std::swap(order_[i], order_[load<u64>(&draws[sizeof(u64) * i]) % (i + 1)]);

  const auto is_active = [&](NodeId voter) { return !terms.benched.has(voter); };
  std::vector<NodeId> leaders = order_;
  std::erase_if(leaders, [&](NodeId voter) { return !std::ranges::binary_search(roster.leaders, voter); });
  // The benched get their turns once the others have had theirs, since those may all be down by now.
  std::ranges::stable_partition(leaders, is_active);
  std::ranges::rotate(order_, std::ranges::find(order_, leaders[view_of(round) % leaders.size()]));

  for (size_t i = 0; i < order_.size(); ++i) {
    if (const NodeId voter = order_[(proxy_tail() + i) % order_.size()]; voter != leader())
      collectors_.push_back(voter);
  }
  std::ranges::stable_partition(collectors_, is_active);
}

Post Topology::post_at(size_t index) const {
  if (index == 0) return Post::leader;
  if (index == proxy_tail()) return Post::proxy_tail;
  return index < proxy_tail() ? Post::validating_peer : Post::set_b;
}

Advert advert_of(const Roster& roster, const SumeragiParameters& parameters, const SlotTerms& terms) {
  return {.period = terms.period,
          .collectors = parameters.collectors,
          .redundant_collectors = parameters.redundant_collectors,
          .membership =
              derive("sunbook v1 membership", {encode(roster.epoch), encode(roster.voters),
                                               encode(roster.stakes), terms.seed, encode(terms.benched)})};
}

}  // namespace sunbook::sumeragi
