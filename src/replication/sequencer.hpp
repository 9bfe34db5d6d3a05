#pragma once

#include "replication/disconnect_watch.hpp"
#include "replication/log_writer.hpp"
#include "replication/replica.hpp"
#include "replication/responder.hpp"
#include "replication/timing.hpp"

namespace sunbook {

struct SequencerCounters {
  u64 packets{};   // logged
  u64 messages{};  // in those
  u64 polls{};
  u64 duplicates{};
  u64 busy{};
  u64 out_of_turn{};  // a wrong number or epoch, a stale poll or a closed session
  u64 dropped_malformed{};
  u64 dropped_unknown_session{};
  u64 dropped_bad_tag{};
  u64 dropped_polls{};
  u64 dropped_transactions{};
  u64 disconnects{};
  u64 gate_halts{};
  u64 records_evicted{};
};

// One tenure: orders, logs, executes and answers. It allocates nothing once it is made.
class Sequencer {
 public:
  struct Ports {
    DatagramSink& clients;
    PeerSender& peers;
  };

  // The final state at which the tenure starts.
  struct Start {
    const Tip& tip;
    const EngineState& state;
    const History& history;
  };

  Sequencer(const Membership& membership, const Start& start, const ReplicaOptions& options,
            const Timing& timing, const Ports& ports);

  void receive(std::span<const Datagram> datagrams, Time now);
  // These do nothing while the gate is closed, or out of turn. Their callers repeat them.
  void submit(const Transaction& transaction, Time now);
  void admit(const AdmitAccount& account, Time now);

  void repair(NodeId peer, const Repair& repair) { log_.repair(peer, repair.from); }
  void finalize(BlockHeight height);

  // Call after any of the above, and by the time that it returns.
  Time tick(Time now);

  [[nodiscard]] const EngineState& state() const { return engine_.state(); }
  [[nodiscard]] SequencerCounters counters() const;

 private:
  // Flushes the log ahead of every send, so that a client never hears what the voter has not been sent.
  class FramesFirst final : public DatagramSink {
   public:
    FramesFirst(LogWriter& log, DatagramSink& clients) : log_(log), clients_(clients) {}
    void send(std::span<const Datagram> datagrams) override {
      log_.send_frames();
      clients_.send(datagrams);
    }

   private:
    LogWriter& log_;
    DatagramSink& clients_;
  };

  void receive_batch(std::span<const Datagram> datagrams, Time now);
  void take(const Request& request, SessionLink& link, const Datagram& datagram, Time now);
  void turn_away(const Request& request, SessionLink& link, const Datagram& datagram, Time now);
  void answer_poll(const Request& request, SessionLink& link, const Address& from, Time now);
  bool gate_open(Time now);
  Time log(const Control& control, Time now);
  void run(const Control& control, Time now);
  void log_what_is_due(Time now);
  void close_block(Time now);

  Timing timing_;
  LogWriter log_;
  FramesFirst clients_;
  Engine engine_;
  Responder responder_;
  DisconnectWatch watch_;
  std::vector<Throttle> signers_;  // by account
  SequencerCounters counters_;
  bool halted_ = false;
  Time last_block_;
  Time last_heartbeat_;
  Time next_due_;  // of a timed entry
};

}  // namespace sunbook
