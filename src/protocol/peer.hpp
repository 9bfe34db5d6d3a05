// The datagrams between nodes.
#pragma once

#include "protocol/block.hpp"

namespace sunbook {

// A place in a tenure's stream of blocks.
struct StreamPosition {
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

// Asks the sequencer for its stream again.
struct Repair {
  StreamPosition from;
};

// Asks a voter for a commit, and so tells it how far the sender's log reaches.
struct Fetch {
  Height height;
  u32 offset{};
};

// Part of an encoded commit. A size of zero says that the voter no longer has it.
struct Piece {
  Height height;
  u32 size{};
  u32 offset{};
  ByteView bytes;
};

// A sequencer that has started asks for a tenure.
struct Claim {
  Tenure tenure;
  u64 run{};
};

using PeerMessage = std::variant<Frame, SignedHeader, Repair, Decision, Fetch, Piece, Claim, Transaction>;

struct PeerHeader {
  u8 version = 1;
  NodeId from;
};

// The most bytes in a frame or a piece, and the most in one answer to a repair or a fetch.
inline constexpr size_t max_slice = 1360;
inline constexpr size_t max_burst = 64 * max_slice;

}  // namespace sunbook
