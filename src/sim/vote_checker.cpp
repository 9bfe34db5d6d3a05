#include "sim/vote_checker.hpp"

#include <fmt/format.h>

namespace sunbook::sim {

void VoteChecker::see(const Host& sender, const ConsensusMessage& message) {
  if (std::ranges::equal(message.bytes, last_seen_)) return;  // a broadcast
  last_seen_.assign_range(message.bytes);
  const auto decoded = decode<simplex::Message>(message.bytes).value();
  if (const auto* vote = std::get_if<simplex::SignedVote>(&decoded)) see(sender, *vote);
  if (const auto* block = std::get_if<ConsensusBlock>(&decoded); block != nullptr)
    ranges_[id_of(venue_, *block)] = block->ranges;
}

void VoteChecker::see(const Host& sender, const simplex::SignedVote& signed_vote) {
  const simplex::Vote& vote = signed_vote.vote;
  const auto fail = [&](std::string_view what) {
    throw Violation(
        fmt::format("{}'s {} vote in view {} {}", sender.name(), name_of(vote.kind), vote.view, what));
  };
  std::vector<simplex::Vote>& earlier = votes_[{sender.id(), vote.view}];
  if (std::ranges::contains(earlier, vote)) return;
  for (const simplex::Vote& other : earlier) {
    // Written out again, so that a fault in the product's own rule cannot hide here too.
    const bool both_ends =
        (other.kind == simplex::VoteKind::nullify && vote.kind == simplex::VoteKind::finalize) ||
        (other.kind == simplex::VoteKind::finalize && vote.kind == simplex::VoteKind::nullify);
    if (other.kind == vote.kind || both_ends) fail("contradicts an earlier one");
  }
  earlier.push_back(vote);

  if (sender.node->log().tip().epoch > vote.epoch) fail("is for an epoch that it has left");
  if (!sender.disk.has_synced(".journal", signed_vote.signature)) fail("left before it was synced");
  if (vote.kind != simplex::VoteKind::notarize) return;
  for (const BlockRange& range : ranges_[vote.block]) {
    Bytes block_start = encode(range.last.header);
    append(block_start, range.last.header.size);
    if (!sender.disk.has_synced(".journal", block_start)) fail("left before its data was synced");
  }
}

}  // namespace sunbook::sim
