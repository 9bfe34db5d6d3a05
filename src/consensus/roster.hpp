#pragma once

#include "protocol/epoch.hpp"

namespace sunbook {

// Who decides, in one run of consensus.
struct Roster {
  Epoch epoch;
  u8 instance{};                // which run within the epoch
  std::vector<NodeId> voters;   // ascending
  std::vector<NodeId> leaders;  // the voters that may propose

  static Roster of(const Venue& venue, Epoch epoch, const Crew& crew) {
    std::vector<NodeId> voters = crew.members.list();
    std::erase_if(voters, [&](NodeId node) { return !venue.has_role(node, Role::voter); });
    return {.epoch = epoch, .voters = voters, .leaders = voters};
  }
  static Roster of(const Charter& charter) {
    Roster roster{.epoch = charter.epoch};
    for (const Charter::Member& member : charter.members) {
      if (member.role == Role::voter) roster.voters.push_back(member.node);
    }
    roster.leaders = roster.voters;
    return roster;
  }

  [[nodiscard]] size_t quorum() const { return 2 * voters.size() / 3 + 1; }
  // How many voters may fail in any way.
  [[nodiscard]] size_t faults() const { return voters.size() - quorum(); }
  [[nodiscard]] bool has(NodeId node) const { return std::ranges::binary_search(voters, node); }

  // Whether the `voter` fields name a quorum of distinct voters, in ascending order.
  [[nodiscard]] bool is_quorum(const std::ranges::sized_range auto& items) const {
    std::optional<NodeId> previous;
    for (const auto& item : items) {
      if (!has(item.voter) || item.voter <= previous) return false;
      previous = item.voter;
    }
    return items.size() >= quorum();
  }

  template <class T>
  [[nodiscard]] bool certifies(const Venue& venue, const T& value,
                               const std::vector<VoterSignature>& signatures) const {
    return is_quorum(signatures) && std::ranges::all_of(signatures, [&](const VoterSignature& one) {
             return venue.signed_by(one.voter, value, one.signature);
           });
  }
};

}  // namespace sunbook
