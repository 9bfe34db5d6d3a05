#pragma once

#include "node/http.hpp"
#include "node/log_part.hpp"

namespace sunbook {

// What a runtime, real or simulated, gives a node. Each sink is used by one part alone.
struct NodePorts {
  Disk& disk;
  DatagramSink& log_to_peers;
  DatagramSink& trade_to_peers;
  DatagramSink& trade_to_clients;
  Mailbox& log_mail;
  Mailbox& state_mail;
  Mailbox& trade_mail;
};

// A sequencer or a voter, whole. Making one recovers its state from its disk.
class Node {
 public:
  // `entropy` must be secret, and new each time.
  Node(const NodeConfig& config, const Venue& venue, const NodeKeys& keys, const Secret& entropy,
       const NodePorts& ports);

  // The log part takes the peers' datagrams, and the trade part the clients'.
  LogPart& log() { return log_; }
  StatePart& state() { return state_; }
  TradePart& trade() { return trade_; }
  Shared& shared() { return shared_; }

 private:
  Shared shared_;
  Archive archive_;
  TradePart trade_;
  StatePart state_;
  LogPart log_;
};

// Answers from the final state. May be called from any thread.
void serve_http(Node& node, HttpRequest request, HttpReply reply);

}  // namespace sunbook
