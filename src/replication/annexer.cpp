#include "replication/annexer.hpp"

#include "replica/commit_rules.hpp"

namespace sunbook {

chain::Tribunal::Setting setting_after(const Venue& venue, const Tip& parent, GroupId group) {
  return {.epoch = parent.epoch,
          .began = parent.schedule(venue).began(),
          .sequencer = parent.seats(venue)[group.value],
          .parent = parent.height,
          .in_window = parent.phase() == Phase::window};
}

bool Annexer::has_work(const Tip& parent, const Pending& pending) const {
  return parent.phase() == Phase::trading &&
         (!tribunal_.mempool.choose(pending, parent.time(), 1).empty() ||
          (!parent.plan.go && !tribunal_.amendments_after(parent.venue_nonce).empty()));
}

bool Annexer::fill(const Tip& parent, const Pending& pending, ConsensusBlock& block,
                   const std::map<GroupId, Chain>& saved, Time now) {
  const Venue& venue = context_.venue;
  chain::Annex& annex = block.annex.emplace(parent.seats(venue), parent.exclusions);
  for (const BlockRange& range : block.ranges) {
    const auto blocks =
        find_group(block.reports, group_of(range)) != nullptr
            ? saved.at(group_of(range))
            : fetcher_.get(blocks_of(venue, range), context_.membership.self, context_.timing.grace(), now);
    if (!blocks ||
        !tribunal_.add_exclusions(*blocks, setting_after(venue, parent, group_of(range)), annex.exclusions))
      return false;
  }
  if (parent.phase() != Phase::trading) return true;
  annex.items = tribunal_.mempool.choose(pending, parent.time(), chain::max_block_items);
  if (!parent.plan.go && !block.go) block.transactions = tribunal_.amendments_after(parent.venue_nonce);
  return true;
}

// The sequencing operator's voter takes its groups' lists on trust. It is one vote, and four are needed.
Verdict Annexer::check_exclusions(const Tip& parent, const ConsensusBlock& block, const Chain& blocks) {
  const Venue& venue = context_.venue;
  const auto is_judged = [&](const chain::Exclusion& one) {
    return one.group.value >= parent.groups.size() || !is_blind_to(parent, one.group);
  };
  std::vector<chain::Exclusion> own(std::from_range, parent.exclusions | std::views::filter(is_judged));
  own.append_range(block.annex->exclusions | std::views::filter(std::not_fn(is_judged)));
  std::ranges::sort(own);
  for (const GroupId group : venue.groups()) {
    if (!is_blind_to(parent, group) &&
        !tribunal_.add_exclusions(of_group(blocks, group), setting_after(venue, parent, group), own))
      return Verdict::waiting;
  }
  if (own == block.annex->exclusions) return Verdict::valid;
  if (auto proof = draft_wrong_exclusion(venue, block, blocks, own))
    suspect_ = {.round = block.round, .proof = std::move(*proof)};
  return Verdict::invalid;
}

Verdict Annexer::check(const Tip& parent, const Pending& pending, const ConsensusBlock& block,
                       const Chain& blocks, Time now) {
  const auto settles_too_soon = [&](const BlockPtr& one) {
    return find_group(block.reports, group_of(one)) == nullptr &&
           one->header.progress->settled > parent.of(group_of(one)).block;
  };
  if (std::ranges::any_of(blocks, settles_too_soon)) return Verdict::invalid;
  if (const Verdict verdict = check_exclusions(parent, block, blocks); verdict != Verdict::valid)
    return verdict;

  std::vector<Transaction> amendments = tribunal_.amendments_after(parent.venue_nonce);
  amendments.resize(std::min(amendments.size(), block.transactions.size()));
  const Reason reason = tribunal_.mempool.check(pending, block.annex->items, time_after(parent, block), now);
  if (reason == Reason::ok && encode(amendments) == encode(block.transactions)) return Verdict::valid;
  // The leader's replay may be further on.
  const bool may_mend = reason != Reason::bad_signature && reason != Reason::bad_envelope &&
                        !tribunal_.has_reached(setting_after(context_.venue, parent, first_group));
  return may_mend ? Verdict::waiting : Verdict::invalid;
}

}  // namespace sunbook
