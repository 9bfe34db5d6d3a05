#pragma once

#include "node/archive_part.hpp"
#include "node/http.hpp"
#include "node/log_part.hpp"
#include "node/state_part.hpp"

namespace sunbook {

// What a runtime, real or simulated, gives a node. Each sink is used by one part alone. Mail that is left
// must be thrown away before the node is.
struct NodePorts {
  Disk& disk;
  DatagramSink& log_to_peers;
  DatagramSink& trade_to_peers;
  std::vector<DatagramSink*> trade_to_clients;  // by lane
  Mailbox& log_mail;
  Mailbox& state_mail;
  Mailbox& archive_mail;
  Mailbox& trade_mail;
  Team& state_team;
  Team& trade_team;
  Witness* witness = nullptr;              // a gateway's
  std::function<bool(SessionId)> censors;  // see Sequencer::Ports
};

// What bounds the work that strangers can ask of the state part, whose thread alone uses it.
struct Door {
  Throttle evidence;
  Throttle disclosures;
  Throttle fairness;
  Throttle items;
  Throttle filings;
  std::set<chain::Charge> charges;  // that were handed to the steward
};

// A node of any role, whole. Making one recovers its state from its disk.
class Node {
 public:
  // `entropy` must be secret, and new each time.
  Node(const NodeConfig& config, const Venue& venue, const NodeKeys& keys, const Secret& entropy,
       const NodePorts& ports);

  // The log part takes the peers' datagrams, and the trade part the clients'.
  LogPart& log() { return log_; }
  StatePart& state() { return state_; }
  ArchivePart& archive() { return archive_; }
  TradePart& trade() { return trade_; }
  Shared& shared() { return shared_; }
  Door& door() { return door_; }

 private:
  Node(const NodeConfig& config, const Membership& membership, const Secret& entropy, const NodePorts& ports,
       Opened opened);

  Shared shared_;
  TradePart trade_;
  StatePart state_;
  ArchivePart archive_;
  LogPart log_;
  Door door_;
};

// Asks each part in turn. May be called from any thread, and `reply` is called on another.
void collect_report(Shared& shared, std::function<void(const NodeReport&)> reply);

// Answers from the final state. May be called from any thread.
void serve_http(Node& node, HttpRequest request, HttpReply reply);

}  // namespace sunbook
