#pragma once

#include "data/data_node.hpp"
#include "replica/replica.hpp"

namespace sunbook {

// Works out from the final state what a data node has yet to be told.
class DataBriefer {
 public:
  // Nothing if nothing has changed.
  std::optional<DataNode::News> brief(const Venue& venue, const NodeIdentity& self, const Replica& replica);

 private:
  std::vector<SessionId> open_;  // by slot
  std::vector<NodeId> receivers_;
  u32 last_slot_ = 0;
  Time look_at_;
};

}  // namespace sunbook
