// What some nodes of a simulated venue were sent, each from a start with an empty disk.
#pragma once

#include "sim/host.hpp"

namespace sunbook::test {

struct Arrival {
  u32 wait{};  // nanoseconds since the one before
  Bytes datagram;
};

struct NodeTape {
  NodeConfig config;
  u64 seed{};
  Time start;
  std::vector<Arrival> arrivals;
  Height reached;
};

// The venue opens and trades, a voter misses blocks and fetches them, and the sequencer fails over. Later
// nodes catch up, by the log and by a snapshot.
struct Recording {
  std::optional<Venue> venue;
  std::deque<NodeTape> tapes;
  std::map<Height, Hash> decisions;
};

const Recording& recording();

// Gives the node the same secrets each time, and its threads no delay, so that a tape fits it again.
void start_repeatably(sim::Ground& ground, sim::Host& host, u64 seed);

}  // namespace sunbook::test
