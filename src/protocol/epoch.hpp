// The records by which the book passes from one epoch to the next.
#pragma once

#include "protocol/venue.hpp"

namespace sunbook {

// Of the trading rules. An epoch may ask for a later one, and then waits for nodes that have it.
inline constexpr u32 newest_engine_version = 1;

struct NodeSet {
  std::array<u8, (max_nodes + 1) / 8> bits{};

  static NodeSet of(std::ranges::input_range auto&& nodes) {
    NodeSet set;
    for (const NodeId node : nodes) set.add(node);
    return set;
  }

  [[nodiscard]] bool has(NodeId node) const {
    return ((bits[node.value / 8] >> (node.value % 8U)) & 1U) != 0;
  }
  void add(NodeId node) { bits[node.value / 8] |= static_cast<u8>(1U << (node.value % 8U)); }
  [[nodiscard]] bool empty() const { return *this == NodeSet{}; }
  // Ascending.
  [[nodiscard]] std::vector<NodeId> list() const {
    std::vector<NodeId> nodes;
    for (size_t byte = 0; byte < bits.size(); ++byte) {
      for (u32 rest = bits[byte]; rest != 0; rest &= rest - 1)
        nodes.push_back({static_cast<u8>(byte * 8 + static_cast<size_t>(std::countr_zero(rest)))});
    }
    return nodes;
  }
  bool operator==(const NodeSet&) const = default;
};

// Who runs an epoch: voters and sequencing nodes of one home.
struct Crew {
  HomeId home;
  u32 version = 1;  // of the engine
  NodeSet members;
  Protocol protocol{};
  std::vector<u64> stakes;  // of its voters, ascending; under NPoS alone
  bool operator==(const Crew&) const = default;
};

// One attempt to hand the book over.
struct Move {
  Epoch epoch;
  Time at;  // the boundary: the old epoch's entries are stamped before it, and the new one's from it on
  Crew crew;
  bool operator==(const Move&) const = default;
};

// A member of the next crew follows closely, and has all that it needs.
struct Ready {
  static constexpr std::string_view context = "sunbook v1 ready";

  Move move;
  Time time;      // by its clock
  Time followed;  // of its last final block
  u64 journal{};  // 1 if it is no voter; once the log has the id, that journal is known to hold all later
                  // votes
};

struct SignedReady {
  NodeId node;
  Ready ready;
  Signature signature{};
};

// Once this is final, the epoch ends at the move's time. Without it the old home holds the book.
struct Go {
  static constexpr std::string_view context = "sunbook v1 go";

  Move move;
  std::vector<SignedReady> readies;  // by ascending node
};

// A crew with its keys, for those who do not hold the log.
struct Charter {
  struct Member {
    NodeId node;
    Role role{};
    Seat seat;
    PublicKey signing_key{};
    PublicKey exchange_key{};
    bool operator==(const Member&) const = default;
  };

  Epoch epoch;
  HomeId home;
  u32 version{};
  std::vector<Member> members;  // ascending
  Protocol protocol{};
  std::vector<VoteKey> vote_keys;  // of its voters
  std::vector<u64> stakes;
  bool operator==(const Charter&) const = default;
};

// The last block of a group in an epoch.
struct Seal {
  GroupId group;
  BlockHeight block;
  Hash header{};
  bool operator==(const Seal&) const = default;
};

// How an epoch ended, and who goes on. The old voters sign it.
struct HandoffRecord {
  static constexpr std::string_view context = "sunbook v1 handoff";

  Epoch epoch;
  HomeId home;
  Time at;
  Height height;    // of the consensus block with the last seal
  Hash log_hash{};  // that block's id
  Hash state_root{};
  std::vector<Seal> seals;
  Charter next;
  bool operator==(const HandoffRecord&) const = default;
};

// Gives up an epoch that never opened. Each of its voters signs one at most, and only once it is fenced.
struct Reassignment {
  static constexpr std::string_view context = "sunbook v1 reassignment";

  // A group's last window block that carries over.
  struct Head {
    GroupId group;
    BlockHeight block;
    Hash header{};
    Time time;
    u32 window_size{};
    bool operator==(const Head&) const = default;
  };

  Epoch abandoned;
  std::vector<Head> heads;  // by ascending group, of those that have one
  Charter next;
  bool operator==(const Reassignment&) const = default;
};

// A certificate, if the signatures are a quorum's.
template <class Record>
struct Attested {
  Record record;
  std::vector<VoterSignature> signatures;  // by ascending voter
};

using Handoff = Attested<HandoffRecord>;

// The whole way from a sealed epoch to the one that follows it.
struct Passage {
  Handoff handoff;
  std::vector<Attested<Reassignment>> reassignments;

  [[nodiscard]] const Charter& destination() const {
    return reassignments.empty() ? handoff.record.next : reassignments.back().record.next;
  }
};

}  // namespace sunbook
