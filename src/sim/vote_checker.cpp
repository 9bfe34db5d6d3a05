#include "sim/vote_checker.hpp"

#include <fmt/format.h>

namespace sunbook::sim {

void VoteChecker::see(const Host& sender, const ConsensusMessage& message) {
  if (std::ranges::equal(message.bytes, last_seen_)) return;  // a broadcast
  last_seen_.assign_range(message.bytes);
  const Speech speech = overhear(message).value();
  if (speech.vote) see_vote(sender, speech);
  if (speech.block) ranges_[id_of(venue_, *speech.block)] = speech.block->ranges;
}

void VoteChecker::see_vote(const Host& sender, const Speech& speech) {
  const Voice& vote = *speech.vote;
  const auto fail = [&](std::string_view what) {
    throw Violation(
        fmt::format("{}'s vote to {} in round {} {}", sender.name(), name_of(vote.say), vote.round, what));
  };
  std::vector<Voice>& earlier = votes_[{sender.id(), vote.round}];
  if (std::ranges::contains(earlier, vote)) return;
  for (const Voice& other : earlier) {
    // Written out again, so that a fault in the product's own rule cannot hide here too.
    const bool both_ends = !speech.is_sumeragi && other.say != Say::support && vote.say != Say::support;
    if (other.say == vote.say || both_ends) fail("contradicts an earlier one");
  }
  earlier.push_back(vote);
  if (sender.node->log().tip().epoch > vote.epoch) fail("is for an epoch that it has left");

  if (!sender.disk.has_synced(".journal", speech.signature)) fail("left before it was synced");
  if (vote.say != Say::support && (vote.say != Say::confirm || !speech.is_sumeragi)) return;
  for (const BlockRange& range : ranges_[vote.block]) {
    Bytes block_start = encode(range.last.header);
    append(block_start, range.last.header.size);
    if (!sender.disk.has_synced(".journal", block_start)) fail("left before its data was synced");
  }
}

}  // namespace sunbook::sim
