#pragma once

#include "protocol/timing.hpp"
#include "replica/replica.hpp"
#include "sequencer/disconnect_watch.hpp"
#include "sequencer/log_writer.hpp"
#include "sequencer/responder.hpp"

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

// Runs one tenure: orders, logs, executes and answers, and allocates nothing for a packet. Until then it is a
// warm standby, which applies what is final, so that taking over costs no time.
class Sequencer {
 public:
  struct Ports {
    DatagramSink& clients;
    PeerSender& peers;
  };

  struct Options {
    Timing timing;
    EngineOptions engine;
    bool prefault = true;  // touches its tables at once, so that no order waits for a page
  };

  // A final state, which is copied.
  struct Start {
    const Tip& tip;
    const EngineState& state;
    const Directory& directory;
    const History& history;
  };

  Sequencer(const Membership& membership, const Start& start, const Options& options, const Ports& ports);

  // The commit must be the next. False if it ends this sequencer's tenure; the object is then of no more use.
  bool follow(const Commit& commit);
  // Begins the tenure that the final log names last, which must have no block yet.
  void lead();
  [[nodiscard]] bool leading() const { return responder_.tenure() != Tenure{}; }
  [[nodiscard]] bool halted() const { return halted_; }
  [[nodiscard]] const Tip& tip() const { return tip_; }

  void receive(std::span<const Datagram> datagrams, Time now);
  // Does nothing while the gate is closed, or out of turn. Its caller repeats it.
  void submit(const Transaction& transaction, Time now);
  void repair(NodeId peer, const Repair& repair, Time now) {
    if (leading()) log_.repair(peer, repair, now);
  }

  // Call after any of the above, and by the time that it returns.
  Time tick(Time now);

  [[nodiscard]] const EngineState& state() const { return engine_.state(); }
  [[nodiscard]] SequencerCounters counters() const;

 private:
  // Flushes the log ahead of every send, so that a client never hears what the voters have not been sent.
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

  const Venue& venue_;
  Timing timing_;
  Tip tip_;  // of the final log
  Directory directory_;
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
