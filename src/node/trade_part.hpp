#pragma once

#include "node/part.hpp"
#include "replication/sequencer.hpp"

namespace sunbook {

// Runs the sequencer while this node has the tenure. Until then, and on a voter, it does nothing.
class TradePart final : public Part, private PeerSender {
 public:
  TradePart(Shared& shared, DatagramSink& peers, DatagramSink& clients)
      : shared_(shared), link_(shared.membership, peers), clients_(clients) {}

  void receive(std::span<const Datagram> datagrams, Time now) override {
    if (sequencer_) sequencer_->receive(datagrams, now);
  }
  Time tick(Time now) override { return sequencer_ ? sequencer_->tick(now) : never; }

  // The rest may be called from any part.
  [[nodiscard]] Sequencer::Ports ports() { return {.clients = clients_, .peers = *this}; }

  // Null ends the tenure.
  void install(std::unique_ptr<Sequencer> sequencer) {
    shared_.trade_mail.post(
        [this, next = std::move(sequencer)](Time) mutable { sequencer_ = std::move(next); });
  }

  // Calls `use(sequencer, now)` on this part's thread, if there is a sequencer.
  template <class Use>
  void with_sequencer(Use use) {
    shared_.trade_mail.post([this, use = std::move(use)](Time now) {
      if (sequencer_) use(*sequencer_, now);
    });
  }

  void counters(std::function<void(const SequencerCounters&)> reply) {
    shared_.trade_mail.post([this, reply = std::move(reply)](Time) {
      reply(sequencer_ ? sequencer_->counters() : SequencerCounters{});
    });
  }

 private:
  void send(NodeId to, const PeerMessage& message) override {
    if (to == shared_.membership.self) {
      shared_.stream.push(message);
    } else {
      link_.send(to, message);
    }
  }
  void flush() override { link_.flush(); }

  Shared& shared_;
  PeerLink link_;
  DatagramSink& clients_;
  std::unique_ptr<Sequencer> sequencer_;
};

}  // namespace sunbook
