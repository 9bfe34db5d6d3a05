// What Sumeragi voters send and journal.
#pragma once

#include "protocol/block.hpp"

namespace sunbook::sumeragi {

// A round is a slot, which decides one block, and a view within it. So no two heights share a round.
inline constexpr u64 views_in_a_slot = u64{1} << 20U;
constexpr u64 slot_of(u64 round) { return round / views_in_a_slot; }
constexpr u64 view_of(u64 round) { return round % views_in_a_slot; }
constexpr u64 next_slot(u64 round) { return (slot_of(round) + 1) * views_in_a_slot; }

// Begins each message and each stored certificate. None of Simplex's begins so.
inline constexpr u8 engine_mark = 0x80;

SUNBOOK_ENUM(Step, prepare, commit, new_view)

struct Vote {
  static constexpr std::string_view context = "sunbook v1 sumeragi vote";
  Epoch epoch;
  u8 instance{};
  Step step{};
  u64 round{};   // for a new view, the one to enter
  Hash block{};  // both zero for a new view
  Hash root{};   // the certified state root that the block names, or else the last that was named
  bool operator==(const Vote&) const = default;
};
// Its signer is whoever sent it.
struct SignedVote {
  Vote vote;
  VoteSignature signature{};
};

struct Certificate {
  static constexpr std::string_view context = "sunbook v1 sumeragi certificate";
  Vote vote;
  NodeSet signers;
  VoteSignature signature{};
};
// Whoever passes a certificate on answers for it.
struct Announcement {
  Certificate certificate;
  Signature signature{};
};

struct NewView {
  SignedVote vote;
  std::optional<Certificate> highest;  // of this slot's Prepare certificates
};

// The INIT of a payload's broadcast. It is only the word of whoever sent it.
struct Manifest {
  u32 size{};
  u32 chunk_slices{};
  std::vector<Hash> chunks;
};
// A block keeps the round in which it was built, and so its id, in whatever view it is proposed again.
struct Offer {
  ConsensusBlock block;
  Manifest manifest;
};

struct ProposalHead {
  static constexpr std::string_view context = "sunbook v1 sumeragi proposal";
  Epoch epoch;
  u8 instance{};
  u64 round{};
  Hash block{};
  std::optional<Certificate> justify;  // the block's Prepare certificate, or its parent's Commit certificate
};
// Whether it claims a Prepare certificate for its own block.
inline bool is_backed(const ProposalHead& head) {
  return head.justify && head.justify->vote.step == Step::prepare && head.justify->vote.block == head.block &&
         slot_of(head.justify->vote.round) == slot_of(head.round);
}
struct SignedHead {
  ProposalHead head;
  Signature signature{};
};
struct Proposal {
  SignedHead signed_head;
  Offer offer;
};

// Asks for what leads on from that round, and for a block.
struct Need {
  u64 round{};
  std::optional<Hash> block;
};

// A voter without a journal asks the others how far they have voted.
struct Recall {
  u64 nonce{};
};
struct Recalled {
  u64 nonce{};
  u64 reached{};
  std::optional<Certificate> highest;  // of that round's slot, since the asker's lock is lost too
};

// Who a voter takes the voters to be, in a seed period.
struct Advert {
  u64 period{};
  u64 collectors{};
  u64 redundant_collectors{};
  Hash membership{};
  bool operator==(const Advert&) const = default;
};

// To the leader: this voter holds the payload.
struct Ready {
  Hash block{};
};
// From the leader, once a quorum does, to those who do not.
struct Deliver {
  Hash block{};
  NodeSet holders;
};
inline constexpr u32 slice_size = 1280;
struct Want {
  Hash block{};
  std::vector<u32> slices;
};
struct Slice {
  Hash block{};
  u32 index{};
  ByteView bytes;
};

using Message = std::variant<Proposal, SignedVote, NewView, Announcement, Need, Offer, Recall, Recalled,
                             Advert, Ready, Deliver, Want, Slice>;

inline Bytes enclose(const Message& message) {
  Bytes bytes{engine_mark};
  append(bytes, message);
  return bytes;
}
// It may point into the bytes.
inline std::optional<Message> open(ByteView bytes) {
  return !bytes.empty() && bytes.front() == engine_mark ? decode<Message>(bytes.subspan(1)) : std::nullopt;
}

// The rounds in which a voter may have signed something that it no longer knows of: up to this one, and the
// first of the next slot.
struct Floor {
  u64 round{};
};
using Note = std::variant<Offer, SignedVote, Certificate, SignedHead, Floor>;

// A decision's certificate: commit votes for the block, or for a descendant of it.
struct Finality {
  u8 engine = engine_mark;
  u64 round{};
  Hash root{};
  std::vector<Hash> descendants;  // their content digests, nearest first
  NodeSet signers;
  VoteSignature signature{};
};

}  // namespace sunbook::sumeragi
