#pragma once

#include <deque>

#include "data/data_node.hpp"
#include "node/part.hpp"
#include "peer/peer_outlet.hpp"
#include "sequencer/sequencer.hpp"

namespace sunbook {

// Runs the sequencer, keeps one warm, or is a data node. On a voter or an observer it does nothing.
class TradePart final : public Part, private PeerSender {
 public:
  TradePart(Shared& shared, DatagramSink& peers, std::vector<DatagramSink*> clients, Team& team)
      : shared_(shared),
        outlet_(shared.membership, Channel::stream, peers),
        clients_(std::move(clients)),
        team_(team) {
    if (shared.config.identity.role == Role::data)
      data_node_ = std::make_unique<DataNode>(shared.membership, outlet_);
  }

  void receive(std::span<const Datagram> datagrams, Time now) override {
    if (sequencer_) sequencer_->receive(datagrams, now);
    if (data_node_) data_node_->receive(datagrams, now);
  }
  Time tick(Time now) override;

  // From any thread.
  [[nodiscard]] Sequencer::Ports ports() { return {.clients = clients_, .peers = *this, .team = team_}; }

  // A copy of the final state, in place of whatever this part has.
  void install(std::unique_ptr<Sequencer> sequencer);
  void follow(BatchPtr batch);
  // Its blocks may be left out while its tenure stays the same.
  void follow(FinalWindow window);
  void set_key(NodeId peer, const TagKey& key) { outlet_.set_key(peer, key); }

  // Null while there is none.
  [[nodiscard]] Sequencer* sequencer() { return sequencer_.get(); }
  [[nodiscard]] DataNode* data_node() { return data_node_.get(); }
  // Of all tenures of this process.
  [[nodiscard]] SequencerCounters counters() const;

 private:
  void send(NodeId to, const PeerMessage& message) override;
  void send_quietly(NodeId to, const PeerMessage& message) override;
  void flush() override { outlet_.flush(); }
  void catch_up();
  bool follow_all();
  void show_office();
  void retire();

  Shared& shared_;
  PeerOutlet outlet_;
  std::vector<DatagramSink*> clients_;
  Team& team_;
  std::unique_ptr<Sequencer> sequencer_;
  std::unique_ptr<DataNode> data_node_;
  std::deque<BatchPtr> waiting_;
  std::optional<FinalWindow> window_;
  std::pair<Epoch, Tenure> collected_;  // the last tenure of a window that this process began
  SequencerCounters retired_;
};

}  // namespace sunbook
