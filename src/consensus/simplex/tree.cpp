#include "consensus/simplex/tree.hpp"

namespace sunbook::simplex {

void Tree::advance(const Anchor& anchor) {
  anchor_ = anchor;
  std::erase_if(blocks_, [&](const auto& entry) { return entry.second.round <= anchor.round; });
  wanted_.clear();
}

void Tree::offer(const Hash& id, const ConsensusBlock& block) {
  if (wanted_.erase(id) == 0) return;
  add(id, block);
  wanted_.insert(block.parent);
}

const ConsensusBlock* Tree::find(const Hash& id) const {
  const auto found = blocks_.find(id);
  return found == blocks_.end() ? nullptr : &found->second;
}

std::optional<Pending> Tree::ancestry(View view, const std::optional<Hash>& parent) {
  for (View earlier = view - 1; earlier > anchor_.round; --earlier) {
    const Certificate* notarization = tally_.notarization(earlier);
    if (notarization != nullptr && (!parent || parent == notarization->vote.block))
      return path_to(notarization->vote.block, earlier);
    if (tally_.certificate(earlier, VoteKind::nullify) == nullptr) {
      if (!need_) need_ = {.view = earlier};
      return std::nullopt;
    }
  }
  return !parent || parent == anchor_.id ? std::optional(Pending{}) : std::nullopt;
}

std::optional<Pending> Tree::path_to(Hash id, View view) {
  Pending path;
  for (; id != anchor_.id; id = path.back()->parent) {
    const ConsensusBlock* block = find(id);
    if (block == nullptr) {
      wanted_.insert(id);
      if (!need_) need_ = {.view = view, .block = id};
      return std::nullopt;
    }
    path.push_back(block);
  }
  std::ranges::reverse(path);
  return path;
}

std::vector<Decision> Tree::decisions(const Certificate& finalization) {
  const Pending path = path_to(finalization.vote.block, finalization.vote.view).value_or(Pending{});
  std::vector<Decision> made(path.size());
  Finality proof{.view = finalization.vote.view,
                 .height = finalization.vote.height,
                 .signatures = finalization.signatures};
  for (size_t i = path.size(); i-- > 0;) {
    made[i] = {.block = *path[i], .certificate = encode(proof)};
    if (i > 0) proof.descendants.insert(proof.descendants.begin(), content_of(venue_, *path[i]));
  }
  return made;
}

}  // namespace sunbook::simplex
