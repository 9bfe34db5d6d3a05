// What the final log has settled about the voters: their stake, their elections, the seed, and the evidence
// against them. It follows from consensus blocks alone, so no vote waits for a replay.
#pragma once

#include <memory>
#include "consensus/consensus.hpp"
#include "protocol/message.hpp"

namespace sunbook::stake {

struct Staker {
  PublicKey key{};
  u64 free{};
  u64 nonce{};
  Hash last{};  // the digest of its last order
};

// A voter's owner's is its own bond, and any other's a nomination.
struct Backing {
  u16 staker{};
  NodeId voter;
  u64 amount{};
  Time left;           // 0 while it is bonded
  Time freed = never;  // known once no roster counts it
};

struct Candidate {
  NodeId voter;
  HomeId home;
  u16 owner{};
  u8 barred{};  // it has been slashed
};

struct Election {
  struct Winner {
    NodeId voter;
    u64 stake{};
  };
  Time taken;
  std::vector<Winner> winners;  // ascending; none if too few stood

  [[nodiscard]] u64 stake_of(NodeId voter) const {
    const auto found = std::ranges::find(winners, voter, &Winner::voter);
    return found == winners.end() ? 0 : found->stake;
  }
};
struct Constituency {
  u8 least{};  // winners
  Election active;
  std::optional<Election> pending;  // until its activation lag has passed
};

// A seed period. It belongs to one epoch.
struct Period {
  struct Share {
    NodeId voter;
    Hash commitment{};
    std::optional<Hash> reveal;
    Height late;  // where its reveal came, if that was after the window
  };
  u64 number{};
  Hash seed{};
  Time began;                 // 0 until its first block
  NodeSet voters;             // who owe a share; none under Simplex
  std::vector<Share> shares;  // by ascending voter
  NodeSet unrevealed;         // these two once it has run its full length
  NodeSet absent;

  [[nodiscard]] const Share* share_of(NodeId voter) const {
    const auto found = std::ranges::find(shares, voter, &Share::voter);
    return found == shares.end() ? nullptr : &*found;
  }
};

SUNBOOK_ENUM(Penalty, pending, applied, cancelled)
struct Case {
  Hash id{};  // the misdeed's digest
  Misdeed misdeed;
  Height recorded;
  Time due;
  Penalty penalty{};
  Height settled;
  u64 slashed{};
};

// When a round was reached, by which evidence is dated.
struct Milestone {
  u64 round{};
  Time time;
};

struct Electorate {
  SumeragiParameters parameters;
  SumeragiParameters staged;  // for the next epoch
  u64 issued{};
  u64 burnt{};
  std::vector<Staker> stakers;
  std::vector<Backing> backings;
  std::vector<Candidate> candidates;
  std::vector<Constituency> homes;
  std::vector<Period> periods{1};  // the last few, and last the one that runs
  NodeSet benched;
  std::vector<Case> cases;  // until they are settled, and past the horizon
  u64 case_count{};
  std::vector<Milestone> milestones{1};  // the first is at the horizon
  Time due;                              // nothing changes by itself before then

  // Null if there is none.
  [[nodiscard]] const Staker* find_staker(const PublicKey& key) const;
  [[nodiscard]] const Candidate* find_candidate(NodeId voter) const;
  [[nodiscard]] bool is_accused(NodeId voter) const;
};

// Tips are copied far more often than this changes.
using ElectoratePtr = std::shared_ptr<const Electorate>;
// Without stake, and with the usual parameters.
const ElectoratePtr& no_electorate();

// The end of the log that a change comes after.
struct Place {
  Epoch epoch;
  Height height;
  u64 round{};
  Time time;
};

// A grant that cannot be made is left out, and `fault` says what was wrong.
ElectoratePtr found(const Genesis& genesis, std::string* fault = nullptr);

// Whether it would take effect, leaving its signatures aside.
Reason screen(const Venue& venue, const Electorate& electorate, const Filing& filing, const Place& place);
bool is_authentic(const Venue& venue, const Filing& filing);
// Of filings with the same, a block holds one at most. The others do not affect each other.
Hash rivalry_of(const Filing& filing);

// A block's filings, and then whatever has fallen due by its time.
void follow(ElectoratePtr& electorate, const Venue& venue, const Roster& roster,
            std::span<const Filing> filings, const Place& parent, Time time);
// `nodes` are all that the log knows.
Reason enact(ElectoratePtr& electorate, std::span<const NodeIdentity> nodes, const Decree& decree,
             Height height);
// An epoch begins, under that protocol.
void hand_over(ElectoratePtr& electorate, Protocol protocol, Time boundary);

}  // namespace sunbook::stake
