#pragma once

#include "consensus/simplex/tally.hpp"

namespace sunbook::simplex {

// The blocks that are not final yet, and how they lead back to the anchor. Whatever a lookup finds missing is
// remembered, to be asked for.
class Tree {
 public:
  Tree(const Venue& venue, const Tally& tally, const Anchor& anchor)
      : venue_(venue), tally_(tally), anchor_(anchor) {}

  [[nodiscard]] const Anchor& anchor() const { return anchor_; }
  void advance(const Anchor& anchor);

  void add(const Hash& id, const ConsensusBlock& block) { blocks_.try_emplace(id, block); }
  // Keeps it only if a certificate vouches for it or for a descendant.
  void offer(const Hash& id, const ConsensusBlock& block);
  [[nodiscard]] const ConsensusBlock* find(const Hash& id) const;

  // What a block of this view may build on: a notarized or final parent, with every view since nullified.
  // Without a `parent`, the latest such.
  std::optional<Pending> ancestry(View view, const std::optional<Hash>& parent);
  // The decisions that a finalization makes, oldest first.
  std::vector<Decision> decisions(const Certificate& finalization);

  [[nodiscard]] const std::optional<Need>& need() const { return need_; }
  void clear_need() { need_.reset(); }

 private:
  std::optional<Pending> path_to(Hash id, View view);

  const Venue& venue_;
  const Tally& tally_;
  Anchor anchor_;
  std::map<Hash, ConsensusBlock> blocks_;
  std::set<Hash> wanted_;
  std::optional<Need> need_;
};

}  // namespace sunbook::simplex
