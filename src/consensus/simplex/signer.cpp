#include "consensus/simplex/signer.hpp"

namespace sunbook::simplex {

Signer::Signer(const ConsensusSetup& setup, ConsensusHost& host, const Memory& memory)
    : setup_(setup), host_(host), forgotten_(memory.forgotten), voted_(forgotten_), notarized_(forgotten_) {
  // A journal forgets nothing before it has been given a floor.
  if (forgotten_ > 0 || memory.whole) floor_ = Floor{};
  if (memory.whole) host_.note(setup_.anchor.round + 1, encode(Note{Floor{}}));
}

void Signer::restore(const SignedVote& vote) {
  signed_[{vote.vote.view, vote.vote.kind}] = vote.vote;
  voted_ = std::max(voted_, vote.vote.view);
  if (vote.vote.kind == VoteKind::notarize) notarized_ = std::max(notarized_, vote.vote.view);
}

void Signer::restore(const Floor& floor) { floor_ = floor; }

bool Signer::may_sign(VoteKind kind, View view) const {
  if (!floor_ || view <= forgotten_ || has_signed(kind, view)) return false;
  switch (kind) {
    case VoteKind::notarize:
    case VoteKind::finalize: return view > floor_->any && !has_signed(VoteKind::nullify, view);
    case VoteKind::nullify: return view > floor_->finalize && !has_signed(VoteKind::finalize, view);
  }
  return false;
}

SignedVote Signer::sign(VoteKind kind, View view, Height height, const Hash& block) {
  invariant(may_sign(kind, view));
  const Vote vote{.epoch = setup_.roster.epoch,
                  .instance = setup_.roster.instance,
                  .kind = kind,
                  .view = view,
                  .height = height,
                  .block = block};
  const SignedVote signed_vote{.vote = vote, .signature = setup_.venue.sign(setup_.key, vote)};
  restore(signed_vote);
  host_.note(view, encode(Note{signed_vote}));
  return signed_vote;
}

Recalled Signer::answer(const Recall& recall, View final_view) const {
  return {.nonce = recall.nonce,
          .voted = std::max(voted_, final_view),
          .notarized = std::max(notarized_, final_view)};
}

void Signer::hear(NodeId from, const Recalled& answer) {
  if (answer.nonce == setup_.nonce && answer.notarized <= answer.voted) answers_.try_emplace(from, answer);
}

// This voter entered a view only after a quorum had voted in the one before, and signed finalize only after a
// quorum had signed notarize. Any others who make a quorum with it include an honest one of those.
void Signer::recall(View view, View final_view) {
  if (floor_ && answers_.empty()) return;
  std::vector<View> voted;
  std::vector<View> notarized;
  for (const auto& [voter, answer] : answers_) {
    if (answer.voted > view) continue;  // no certificate backs it yet, and a liar could silence us for good
    voted.push_back(answer.voted);
    notarized.push_back(answer.notarized);
  }
  const size_t needed = setup_.roster.quorum() - 1;
  if (voted.size() < needed) return;
  const auto bound = [&](std::vector<View>& views) {
    std::ranges::sort(views);
    return needed == 0 ? final_view : views[needed - 1];
  };
  Floor floor{.any = bound(voted) + 1, .finalize = bound(notarized)};
  if (floor_)
    floor = {.any = std::min(floor.any, floor_->any), .finalize = std::min(floor.finalize, floor_->finalize)};
  if (floor != floor_) host_.note(floor.any + 1, encode(Note{floor}));
  floor_ = floor;
  if (view > floor.any) answers_.clear();
}

void Signer::forget_through(View view) {
  forgotten_ = std::max(forgotten_, view);
  signed_.erase(signed_.begin(), signed_.lower_bound({view + 1, vote_kinds.front()}));
}

}  // namespace sunbook::simplex
