#pragma once

#include <deque>

#include "data/data_node.hpp"
#include "node/part.hpp"
#include "peer/peer_outlet.hpp"
#include "sequencer/sequencer.hpp"

namespace sunbook {

// Runs the sequencer, keeps one warm, or is a data node. On a chain's voter it passes clients' inquiries on.
class TradePart final : public Part, private PeerSender {
 public:
  TradePart(Shared& shared, DatagramSink& peers, std::vector<DatagramSink*> clients, Team& team,
            std::function<bool(SessionId)> censors)
      : shared_(shared),
        outlet_(shared.membership, Channel::stream, peers),
        clients_(std::move(clients)),
        team_(team),
        censors_(std::move(censors)) {
    if (shared.config.identity.role == Role::data)
      data_node_ = std::make_unique<DataNode>(shared.membership, outlet_);
  }

  void receive(std::span<const Datagram> datagrams, Time now) override;
  Time tick(Time now) override;

  // From any thread.
  [[nodiscard]] Sequencer::Ports ports() {
    return {.clients = clients_, .peers = *this, .team = team_, .censors = censors_};
  }

  // A copy of the final state, in place of whatever this part has.
  void install(std::unique_ptr<Sequencer> sequencer);
  // In chain mode each commit has its dispatch.
  void follow(BatchPtr batch, std::vector<chain::Dispatch> dispatches = {});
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
  std::function<bool(SessionId)> censors_;
  std::unique_ptr<Sequencer> sequencer_;
  std::unique_ptr<DataNode> data_node_;
  std::deque<std::pair<BatchPtr, std::vector<chain::Dispatch>>> waiting_;
  std::shared_ptr<std::atomic<size_t>> inquiries_ =
      std::make_shared<std::atomic<size_t>>();  // that wait for the state part
  std::optional<FinalWindow> window_;
  std::pair<Epoch, Tenure> collected_;  // the last tenure of a window that this process began
  SequencerCounters retired_;
};

}  // namespace sunbook
