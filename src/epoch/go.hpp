// The decision to hand over.
#pragma once

#include <map>

#include "consensus/roster.hpp"
#include "epoch/plan.hpp"

namespace sunbook {

// Whether a Go may become final at that log time, leaving its signatures aside. It needs a fresh Ready from a
// quorum of the next voters, from two of each group's sequencing nodes if the crew has two, and from every
// member that is not proven.
Result<> check_go(const Venue& venue, const Schedule& schedule, Time time, const Go& go);

// Each node's latest Ready.
class ReadyBook {
 public:
  explicit ReadyBook(const Venue& venue) : venue_(venue) {}

  // False if its signature is bad.
  bool add(const SignedReady& ready);
  // With every Ready that counts, if those are enough.
  [[nodiscard]] std::optional<Go> go(const Schedule& schedule, Time time) const;

 private:
  const Venue& venue_;
  std::map<NodeId, SignedReady> readies_;
};

}  // namespace sunbook
