// What an operator does between its chain and Ethereum.
#pragma once

#include <memory>
#include "bridge/config.hpp"
#include "ethereum/contract.hpp"
#include "sdk/node_client.hpp"

namespace sunbook::bridge {

// A thread's ways to the operator's node and to Ethereum.
class Station {
 public:
  explicit Station(const Config& own)
      : config(own),
        rpc(own.providers, own.genesis.chain->l1_chain_id, own.poll * 3),
        contract(rpc, own.genesis.chain->bridge) {}

  // It connects when it is first needed, since a guardian must work without it.
  NodeClient& node() {
    return node_ ? *node_ : node_.emplace(config.nodes, seconds(1), Venue(config.genesis).id());
  }
  // Signs it with the operator's bridge key, and gives it to the node.
  void say(const BridgeStatus& status, const chain::Action& action);

  const Config& config;
  ethereum::Rpc rpc;
  ethereum::Contract contract;

 private:
  std::optional<NodeClient> node_;
  u64 nonce_ = 0;
};

// It works out what is needed from the chain and the contract, and does it until they show it. So it keeps
// nothing on disk, and a turn that throws is made good by the next.
class Duty : public Interface {
 public:
  virtual void turn() = 0;
};

// Attests the events of finalized blocks.
std::unique_ptr<Duty> make_watcher(Station& station);
// Signs the petitions that a certified state has.
std::unique_ptr<Duty> make_signer(Station& station);
// Takes petitions to the contract.
std::unique_ptr<Duty> make_relayer(Station& station);
// Stops whatever the contract is asked that the chain has not.
std::unique_ptr<Duty> make_guardian(Station& station);

// Until a stop signal comes.
void run_duties(const Config& config);

}  // namespace sunbook::bridge
