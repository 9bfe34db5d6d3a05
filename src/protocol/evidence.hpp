// Proofs that an operator broke the rules. None can be made against an honest one.
#pragma once

#include "crypto/merkle.hpp"
#include "protocol/block.hpp"
#include "protocol/bridge.hpp"
#include "protocol/state_commit.hpp"
#include "protocol/tesla.hpp"

namespace sunbook::chain {

SUNBOOK_ENUM(Offence, equivocation, double_vote, fence_violation, cross_home_vote, double_commit, censorship,
             wrong_exclusion, bad_post, handoff_withheld)

// A signed vote, in the consensus engine's own format.
struct Ballot {
  NodeId voter;
  Bytes vote;
};

// Two headers of one tenure, both signed by that node.
template <Offence>
struct HeaderPair {
  NodeId sequencer;
  SignedHeader first;
  SignedHeader second;
};
// They have one height.
using DoubleBlock = HeaderPair<Offence::equivocation>;
// The first is a seal.
using FenceViolation = HeaderPair<Offence::fence_violation>;
// The second trades past the gate, and has still not settled the first.
using Censorship = HeaderPair<Offence::censorship>;

struct DoubleVote {
  Ballot first;
  Ballot second;
};

// By a voter of another home than the epoch's.
struct CrossHomeVote {
  Ballot ballot;
};

struct CommitVote {
  StateCommit commit;
  Signature signature{};
};
struct DoubleCommit {
  NodeId voter;
  CommitVote first;
  CommitVote second;
};

// A member has vouched for a block whose exclusions are wrong about one packet.
struct WrongExclusion {
  Ballot ballot;
  ConsensusBlock block;  // without its items
  Hash items_root{};
  Hash item_signatures{};
  std::vector<BlockHeader> headers;  // from the packet's block to the last of its range
  Bytes leaf;                        // the entries around the packet
  std::vector<MerkleStep> path;
  Time stamp;  // the packet's
  Disclosure disclosure;
};

// A bridge key's signature on another post than the one that the chain cut with that number.
struct BadPost {
  Post post;
  EvmSignature signature;
};

// In the order of `Offence`. A withheld handoff needs none, since the forced seal's reports are in the log.
using Evidence = std::variant<DoubleBlock, DoubleVote, FenceViolation, CrossHomeVote, DoubleCommit,
                              Censorship, WrongExclusion, BadPost>;

// Whether an honest sequencer could not have signed both. `late` has a Progress.
inline bool passes_the_gate(const Founding& founding, const BlockHeader& unsettled, const BlockHeader& late) {
  constexpr Duration stamps_ahead =
      millis(10);  // more than stamps can outrun the clock while the gate is open
  return unsettled.phase == Phase::trading && late.progress->settled < unsettled.height &&
         unsettled.height < late.height && late.progress->traded != Time{} &&
         (late.progress->traded - unsettled.time > founding.gate + stamps_ahead ||
          late.height - unsettled.height > founding.gate_blocks + 3);
}

}  // namespace sunbook::chain
