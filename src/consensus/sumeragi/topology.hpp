// Who does what in one round.
#pragma once

#include "consensus/consensus.hpp"
#include "consensus/sumeragi/messages.hpp"

namespace sunbook::sumeragi {

SUNBOOK_ENUM(Post, leader, validating_peer, proxy_tail, set_b)

// The voters, shuffled by the seed and the slot, and turned so that each view has the next leader.
class Topology {
 public:
  Topology(const Roster& roster, const SlotTerms& terms, u64 round);

  [[nodiscard]] const std::vector<NodeId>& order() const { return order_; }
  [[nodiscard]] NodeId leader() const { return order_.front(); }
  [[nodiscard]] Post post_at(size_t index) const;
  // All but the leader, in the order in which they are sent votes: from the proxy tail on.
  [[nodiscard]] const std::vector<NodeId>& collectors() const { return collectors_; }

 private:
  [[nodiscard]] size_t proxy_tail() const { return 2 * order_.size() / 3; }

  std::vector<NodeId> order_;
  std::vector<NodeId> collectors_;
};

Advert advert_of(const Roster& roster, const SumeragiParameters& parameters, const SlotTerms& terms);

}  // namespace sunbook::sumeragi
