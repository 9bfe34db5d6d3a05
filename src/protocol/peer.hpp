// The datagrams between nodes.
#pragma once

#include "crypto/siphash.hpp"
#include "protocol/block.hpp"

namespace sunbook {

// Each has its own numbering. A node sleeps through `frames`, which are of no use until their header comes.
SUNBOOK_ENUM(Channel, hello, control, stream, frames)

struct PeerHeader {
  Channel channel{};
  NodeId from;
  u64 number{};  // rises with each datagram to one peer on one channel
};

inline constexpr size_t peer_header_size = 10;
inline constexpr u16 peer_version = 1;

// The handshake. Its first three fields keep their place in every version.
struct Hello {
  u16 oldest_version = peer_version;
  u16 newest_version = peer_version;
  Hash venue{};
  u64 incarnation{};  // random, and new in each process
  u64 challenge{};    // to be echoed by a peer that wants its incarnation believed
  u64 echo{};
  u64 known{};  // the receiver's incarnation, as far as the sender knows
};

// A place in a tenure's stream of blocks.
struct StreamPosition {
  Epoch epoch;
  Tenure tenure;
  BlockHeight block;
  u32 offset{};
  auto operator<=>(const StreamPosition&) const = default;
};

// Part of a block's entries. Without bytes it is a heartbeat, which shows how far the stream has come.
struct Frame {
  StreamPosition at;
  ByteView bytes;
};

// A frame of whole entries, in which packets that clients have copied to a data node are only referred to.
struct ThinFrame {
  StreamPosition at;
  u32 size{};        // of the entries in full
  TagKey key{};      // of the digests, and new in each frame
  ByteView entries;  // each a ThinEntry
};

// Packets that a data node has had from clients, as entries with its own stamps.
struct Copies {
  ByteView entries;

  // Of a data node's allowance. Copies share a socket with frames, and must not crowd them out.
  [[nodiscard]] Duration cost() const { return {micros(2).value + 6 * entries.size()}; }
};

// A thin frame has referred to packets of these sessions whose copies did not come, or differed.
struct NoCopies {
  static constexpr size_t most = 256;
  std::vector<SessionId> sessions;
};

// Asks the sequencer for part of its stream again.
struct Repair {
  StreamPosition from;
  StreamPosition until;
};

// What one node can download from another.
struct CommitsFrom {
  Height height;
};
struct LatestSnapshot {
  Height least;
};
struct BlocksUpTo {
  BlockHeight first;
  BlockHeight last;
  Hash header{};  // of the last
};
struct WindowFrom {
  Epoch epoch;
  Height height;
};
using Item = std::variant<CommitsFrom, LatestSnapshot, BlocksUpTo, WindowFrom>;

struct Fetch {
  u64 request{};  // the same for all of one download
  Item item;
  u64 offset{};
  u16 slices{};
};

// Part of the answer. A size of zero says that the node does not have the item.
struct Piece {
  u64 request{};
  u64 size{};
  u64 offset{};
  ByteView bytes;
};

// A node is ready to run the next tenure.
struct Claim {
  Epoch epoch;
  Tenure tenure;
  u64 run{};
  bool operator==(const Claim&) const = default;
};

// A voter's signature on the checkpoint of a height.
struct RootVote {
  CheckpointId id;
  Signature signature{};
};

// Of a member of the next crew.
struct WindowStatus {
  Epoch epoch;
  Height height;
  std::optional<Claim> claim;
};

// Every node tells every other, several times a second.
struct Status {
  Height height;    // of its last final block
  Height first;     // of the oldest that it can still serve
  Height snapshot;  // of its newest, or 0
  std::optional<Claim> claim;
  std::optional<RootVote> root;
  std::optional<WindowStatus> window;
};

// Between voters, in the consensus engine's own format.
struct ConsensusMessage {
  Epoch epoch;
  ByteView bytes;
};

// Part of a run of final commits, for a node that takes no part in the epoch.
struct Feed {
  Height first;
  Height last;
  u32 size{};
  u32 offset{};
  ByteView bytes;
};

// A voter has checked the handoff certificate, and has it on its disk that it will never be fenced.
struct Armed {
  Epoch epoch;
};

// Part of a message that does not fit a datagram.
struct Fragment {
  u64 message{};  // a hash of it, so that the fragments of a message that is sent again add up
  u32 size{};
  u32 offset{};
  ByteView bytes;
};

// A voter has found a bad committee tag, and tells the sequencer.
struct TagFault {
  Epoch epoch;
  Tenure tenure;
  SessionId session;
};

using PeerMessage = std::variant<Frame, SignedHeader, Repair, Decision, Fetch, Piece, Status, Transaction,
                                 ConsensusMessage, SignedReport, Equivocation, Fragment, Feed, SignedReady,
                                 Handoff, Armed, ThinFrame, Copies, NoCopies, chain::Item, TagFault, Filing>;

inline constexpr size_t max_slice = 1344;  // of a frame, a piece, a feed or a fragment
inline constexpr u16 max_burst_slices = 256;
inline constexpr size_t max_peer_message = size_t{3} << 19U;  // a chain's block, with every session excluded

SUNBOOK_ENUM(Drop, malformed, wrong_genesis, wrong_version, bad_tag, replayed, wrong_role, too_far_ahead,
             flood, bad_signature, fenced, invalid)

// What peers sent that was of no use, by reason. What is merely late is not counted.
struct Drops {
  void count(Drop reason) { ++counts[static_cast<size_t>(reason)]; }
  [[nodiscard]] u64 of(Drop reason) const { return counts[static_cast<size_t>(reason)]; }

  std::array<u64, static_cast<size_t>(Drop::invalid) + 1> counts{};
};

}  // namespace sunbook
