#include "consensus/roster.hpp"

namespace sunbook {

Roster Roster::of(const Venue& venue, Epoch epoch, const Crew& crew) {
  std::vector<NodeId> voters = crew.members.list();
  std::erase_if(voters, [&](NodeId node) { return !venue.has_role(node, Role::voter); });
  return {.epoch = epoch,
          .voters = voters,
          .leaders = voters,
          .protocol = crew.protocol,
          .stakes = crew.stakes,
          .least_voters = venue.genesis().chain ? chain::seat_quorum : 1};
}

Roster Roster::of(const Charter& charter) {
  Roster roster{.epoch = charter.epoch,
                .protocol = charter.protocol,
                .stakes = charter.stakes,
                .vote_keys = charter.vote_keys};
  for (const Charter::Member& member : charter.members) {
    if (member.role == Role::voter) roster.voters.push_back(member.node);
    if (member.seat != Seat{}) roster.least_voters = chain::seat_quorum;
  }
  roster.leaders = roster.voters;
  // It may have come from anyone.
  if (!roster.stakes.empty()) roster.stakes.resize(roster.voters.size());
  for (u64& stake : roster.stakes) stake = std::min(stake, most_stake);
  if (!roster.vote_keys.empty()) roster.vote_keys.resize(roster.voters.size());
  return roster;
}

u64 Roster::weight(NodeId node) const {
  if (!has(node)) return 0;
  return stakes.empty() ? 1 : stakes[index_of(node)];
}

u64 Roster::weight(const NodeSet& nodes) const {
  u64 sum = 0;
  for (size_t i = 0; i < voters.size(); ++i) {
    if (nodes.has(voters[i])) sum += stakes.empty() ? 1 : stakes[i];
  }
  return sum;
}

u64 Roster::total() const {
  return stakes.empty() ? voters.size() : std::ranges::fold_left(stakes, u64{}, std::plus{});
}

bool Roster::suffices(const NodeSet& nodes) const {
  const auto count = std::ranges::count_if(voters, [&](NodeId voter) { return nodes.has(voter); });
  return weight(nodes) >= quorum() && std::cmp_greater_equal(count, least_voters);
}

bool Roster::can_spare(const NodeSet& nodes) const {
  return suffices(NodeSet::of(voters | std::views::filter([&](NodeId voter) { return !nodes.has(voter); })));
}

}  // namespace sunbook
