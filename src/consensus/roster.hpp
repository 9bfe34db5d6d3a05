#pragma once

#include "protocol/epoch.hpp"

namespace sunbook {

// Who decides, in one run of consensus.
struct Roster {
  Epoch epoch;
  u8 instance{};                // which run within the epoch
  std::vector<NodeId> voters;   // ascending
  std::vector<NodeId> leaders;  // the voters that may propose
  Protocol protocol{};
  std::vector<u64> stakes;         // by voter; without them each weighs 1
  std::vector<VoteKey> vote_keys;  // by voter; without them the venue's are taken
  size_t least_voters = 1;         // in a quorum, whatever they weigh

  static Roster of(const Venue& venue, Epoch epoch, const Crew& crew);
  static Roster of(const Charter& charter);

  [[nodiscard]] bool has(NodeId node) const { return std::ranges::binary_search(voters, node); }
  // For a voter.
  [[nodiscard]] size_t index_of(NodeId voter) const {
    return static_cast<size_t>(std::ranges::lower_bound(voters, voter) - voters.begin());
  }

  // A node that is no voter weighs nothing.
  [[nodiscard]] u64 weight(NodeId node) const;
  [[nodiscard]] u64 weight(const NodeSet& nodes) const;
  [[nodiscard]] u64 total() const;
  // These two are weights: what decides, and what may fail in any way.
  [[nodiscard]] u64 quorum() const { return 2 * total() / 3 + 1; }
  [[nodiscard]] u64 faults() const { return total() - quorum(); }
  // Whether the voters among them are a quorum.
  [[nodiscard]] bool suffices(const NodeSet& nodes) const;
  // Whether the other voters are.
  [[nodiscard]] bool can_spare(const NodeSet& nodes) const;

  // Whether the `voter` fields name a quorum of distinct voters, in ascending order.
  [[nodiscard]] bool is_quorum(const std::ranges::sized_range auto& items) const {
    std::optional<NodeId> previous;
    for (const auto& item : items) {
      if (!has(item.voter) || item.voter <= previous) return false;
      previous = item.voter;
    }
    return suffices(NodeSet::of(items | std::views::transform([](const auto& item) { return item.voter; })));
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
