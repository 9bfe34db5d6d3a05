// What Simplex voters send and journal.
#pragma once

#include "consensus/roster.hpp"
#include "protocol/block.hpp"

namespace sunbook::simplex {

using View = u64;  // from 1; a block's round is the view in which it was proposed

SUNBOOK_ENUM(VoteKind, notarize, nullify, finalize)
inline constexpr std::array vote_kinds{VoteKind::notarize, VoteKind::nullify, VoteKind::finalize};

struct Vote {
  static constexpr std::string_view context = "sunbook v1 simplex vote";
  Epoch epoch;
  u8 instance{};
  VoteKind kind{};
  View view{};
  Height height;  // both zero in a nullify
  Hash block{};
  bool operator==(const Vote&) const = default;
};

// Its signer is whoever sent it.
struct SignedVote {
  Vote vote;
  Signature signature{};
};

struct Certificate {
  Vote vote;
  std::vector<VoterSignature> signatures;
};

// Asks for the certificates of a view and the next few, and for a block with its ancestors.
struct Need {
  View view{};
  std::optional<Hash> block;
};

// A voter without a journal asks the others how far they have voted.
struct Recall {
  u64 nonce{};
};
struct Recalled {
  u64 nonce{};
  View voted{};
  View notarized{};
};

// A block is the leader's proposal, or the answer to a Need. It is not a vote, and so needs no signature.
using Message = std::variant<ConsensusBlock, SignedVote, Certificate, Need, Recall, Recalled>;

// The views in which a voter may have signed something that it no longer knows of.
struct Floor {
  View any{};
  View finalize{};
  bool operator==(const Floor&) const = default;
};

using Note = std::variant<ConsensusBlock, SignedVote, Certificate, Floor>;

// A decision's certificate: finalize votes for the block, or for a descendant of it.
struct Finality {
  u8 engine = 0;
  View view{};
  Height height;
  std::vector<Hash> descendants;  // their content digests, nearest first
  std::vector<VoterSignature> signatures;
};

// The proof against a voter.
struct Conflict {
  SignedVote first;
  SignedVote second;
};

// Whether one voter must not sign both.
inline bool conflict(const Vote& a, const Vote& b) {
  if (a.view != b.view || a.epoch != b.epoch || a.instance != b.instance) return false;
  return a.kind == b.kind ? a != b : a.kind != VoteKind::notarize && b.kind != VoteKind::notarize;
}

}  // namespace sunbook::simplex
