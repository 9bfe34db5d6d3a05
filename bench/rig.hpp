#pragma once

#include "peer/peer_outlet.hpp"
#include "sequencer/sequencer.hpp"
#include "workload.hpp"

namespace sunbook::bench {

// Tagged requests, ready to hand to a sequencer.
struct Wire {
  Bytes bytes;
  std::vector<Datagram> datagrams;
};

// A real sequencer whose sockets are left out: one book with fees, and funded sessions with rate limits.
class Rig {
 public:
  // Counts what it is sent, and does nothing else with it.
  class Clients final : public DatagramSink {
   public:
    void send(std::span<const Datagram> datagrams) override;
    Bytes* keep = nullptr;  // if set, the records are added here
    u64 records = 0;
    Time first_sent = never;
  };

  Rig(u32 orders, u32 sessions, u64 seed);

  // Each session acknowledges its records about as often as the client library does.
  Wire prepare(const Flow& flow);
  // Without timing.
  void play(const Flow& flow);

  void submit(const Action& action);
  // What a sequencer does between batches: blocks, which become final at once, and final marks.
  void tick(Time now);

  Sequencer& sequencer() { return *sequencer_; }
  Clients& clients() { return clients_; }
  // Whether frames are copied and tagged for the voter.
  void stream_to_voter(bool on) { peers_.on = on; }

 private:
  class Nowhere final : public DatagramSink {
   public:
    void send(std::span<const Datagram> /*datagrams*/) override {}
  };

  class Peers final : public PeerSender {
   public:
    explicit Peers(const Membership& membership)
        : self_(membership.self), link_(membership, Channel::stream, nowhere_) {
      link_.set_key({1}, {});
    }
    void send(NodeId to, const PeerMessage& message) override;
    void flush() override { link_.flush(); }

    bool on = false;
    SignedHeader last_block;

   private:
    NodeId self_;
    Nowhere nowhere_;
    PeerOutlet link_;
  };

  struct Trader {
    TagKey key;
    PacketSeq next{1};
    size_t unacknowledged = 0;
    u32 seen = 0;
  };

  Venue venue_;
  Membership membership_;
  Clients clients_;
  Peers peers_;
  std::vector<Trader> traders_;  // by session
  std::unique_ptr<Sequencer> sequencer_;
  Commit finality_;  // all that a sequencer reads of one
};

}  // namespace sunbook::bench
