#pragma once

#include <map>
#include "consensus/sumeragi/telemetry.hpp"
#include "consensus/sumeragi/topology.hpp"

namespace sunbook::sumeragi {

// Tells the other voters who this one takes the voters to be, and notices when one of them differs.
class Adverts {
 public:
  Adverts(const ConsensusSetup& setup, ConsensusHost& host) : setup_(setup), host_(host) {}

  void follow(const SlotTerms& terms);
  void hear(NodeId from, const Advert& advert);
  // All get a new one, and after that one voter at a time gets it again.
  void tick(Time now);

  [[nodiscard]] bool differs(NodeId voter) const {
    return mismatches_[voter.value] >= setup_.tuning.mismatch_threshold;
  }

 private:
  const ConsensusSetup& setup_;
  ConsensusHost& host_;
  std::optional<Advert> own_;
  bool is_new_ = false;
  size_t turn_ = 0;
  Time next_;
  std::array<u64, max_nodes> mismatches_{};  // in a row
};

}  // namespace sunbook::sumeragi
