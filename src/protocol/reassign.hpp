// What the admin and the nodes say to each other to reassign an epoch that does not open.
#pragma once

#include "protocol/block.hpp"
#include "protocol/governance.hpp"

namespace sunbook {

// The way so far, from a node whose log is sealed. Any node that has the Go takes one that goes further.
struct Detour {
  Passage passage;
  Chain carried;  // up to the last reassignment's heads
};

// What such a node would have the abandoned voters sign, once the heads are filled in.
struct ReassignDraft {
  Detour so_far;
  Reassignment record;
};

// `draft` is for any node, and needs only the record's home. `ask` changes nothing.
SUNBOOK_ENUM(FenceStep, draft, ask, fence, sign)

// To a voter of the epoch that the passage leads to.
struct FenceOrder {
  static constexpr std::string_view context = "sunbook v1 fence order";

  FenceStep step{};
  Time time;
  Passage passage;
  Reassignment record;           // to sign
  std::vector<Decision> proofs;  // that its heads are final, except those that are the passage's own
};

struct SignedFenceOrder {
  FenceOrder order;
  Signature signature{};                 // the admin's
  std::optional<chain::Govern> mandate;  // in its place, on a chain
};

struct FenceAnswer {
  NodeId voter;
  Chain blocks;                              // the final ones of this epoch's window, after a fence
  std::vector<Decision> proofs;              // of each group's last
  std::optional<Reassignment> reassignment;  // that the voter has signed, now or earlier
  Signature signature{};
};

}  // namespace sunbook
