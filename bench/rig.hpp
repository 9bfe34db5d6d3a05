#pragma once

#include <map>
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
  class alignas(apart) Clients final : public DatagramSink {
   public:
    void send(std::span<const Datagram> datagrams) override;
    Bytes* keep = nullptr;                             // if set, the records are added here
    std::map<SessionId, Bytes>* by_session = nullptr;  // likewise
    u64 records = 0;
    Time first_sent = never;
  };

  Rig(u32 orders, u32 sessions, u64 seed, u32 lanes = 1, Team& team = one_thread());

  // Each session acknowledges its records about as often as the client library does.
  Wire prepare(const Flow& flow);
  // As sockets hand them over: for each lane, a run of those that came to its port.
  static void sort_into_reads(Wire& wire, size_t packets_a_read);
  // Without timing.
  void play(const Flow& flow);

  void submit(const Action& action);
  // What a sequencer does between batches: blocks, which become final at once, and final marks.
  void tick(Time now);

  [[nodiscard]] const Venue& venue() const { return venue_; }
  // Its entries are added there from now on.
  void keep_log(Bytes& log) { peers_.log = &log; }
  Sequencer& sequencer() { return *sequencer_; }
  Clients& clients(size_t lane = 0) { return clients_[lane]; }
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
    Bytes* log = nullptr;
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
  std::vector<Clients> clients_;  // by lane
  std::vector<DatagramSink*> sinks_;
  Peers peers_;
  std::vector<Trader> traders_;  // by session
  std::unique_ptr<Sequencer> sequencer_;
  Commit finality_;  // all that a sequencer reads of one
};

}  // namespace sunbook::bench
