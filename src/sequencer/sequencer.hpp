#pragma once

#include <deque>
#include "chain/inbox.hpp"
#include "protocol/timing.hpp"
#include "replica/replica.hpp"
#include "sequencer/collector.hpp"
#include "sequencer/log_writer.hpp"
#include "sequencer/porter.hpp"
#include "sequencer/responder.hpp"

namespace sunbook {

// One group's. In a tenure it orders, logs, executes and answers, and allocates nothing for a packet. Between
// tenures it is a warm standby, which applies what is final, so that taking over costs no time.
class Sequencer {
 public:
  struct Ports {
    std::span<DatagramSink* const> clients;  // by lane
    PeerSender& peers;
    Team& team = one_thread();
    // For the tests of a chain's defences, since no configuration sets it: whose forced packets it will not
    // apply.
    std::function<bool(SessionId)> censors;
  };

  struct Options {
    Timing timing;
    EngineOptions engine;  // its team is the ports'
    bool prefault = true;  // touches its tables at once, so that no order waits for a page
  };

  // A final state, which is copied.
  struct Start {
    const Tip& tip;
    const EngineState& state;
    const Directory& directory;
    const History& history;
    const chain::Inbox* inbox = nullptr;  // in chain mode
  };

  Sequencer(const Membership& membership, const Start& start, const Options& options, const Ports& ports);

  // Both return false if a tenure of this sequencer's has ended in anything but its own seal. The object is
  // then of no more use. The commit must be the next. A chain's comes with its dispatch for the group.
  bool follow(const Commit& commit, const chain::Dispatch* dispatch = nullptr);
  bool follow(const FinalWindow& window);

  // Each begins the tenure that is named last, which must have no block yet.
  void lead();
  void collect(const FinalWindow& window);

  // Until its seal is final.
  [[nodiscard]] bool leading() const { return stage_ == Stage::trading || stage_ == Stage::sealed; }
  [[nodiscard]] bool collecting() const { return collector_.has_value(); }
  [[nodiscard]] bool halted() const { return halted_; }
  [[nodiscard]] bool has_all_keys() const { return responder_.has_all_keys(); }
  [[nodiscard]] const Tip& tip() const { return tip_; }
  [[nodiscard]] const GroupTip& own_tip() const { return tip_.of(group_); }

  // Lanes take their own ports' datagrams side by side, as far as those come in runs.
  void receive(std::span<const Datagram> datagrams, Time now);
  // Does nothing while the gate is closed, or out of turn. Its caller repeats it.
  void submit(const Transaction& transaction, Time now);
  void repair(NodeId peer, const Repair& repair, Time now);
  // In chain mode: a forced packet ahead of its block, and a voter's report of a bad committee tag.
  void take_hint(const chain::Item& item, Time now);
  void hear(NodeId voter, const TagFault& fault, Time now);
  // A node lacks these sessions' copies.
  void fall_back(std::span<const SessionId> sessions, Time now);
  // Call after any of the above, and by the time that it returns.
  Time tick(Time now);

  [[nodiscard]] const EngineState& state() const { return engine_.state(); }
  [[nodiscard]] SequencerCounters counters() const;

 private:
  // Flushes the log ahead of every send, so that a client never hears what the voters have not been sent.
  // Lanes find nothing to flush, because that is done before they run.
  class FramesFirst final : public DatagramSink {
   public:
    FramesFirst(std::array<LogWriter, 2>& logs, DatagramSink& clients) : logs_(logs), clients_(clients) {}
    void send(std::span<const Datagram> datagrams) override {
      send_frames();
      clients_.send(datagrams);
    }
    void send_frames() {
      for (LogWriter& log : logs_) log.send_frames();
    }

   private:
    std::array<LogWriter, 2>& logs_;
    DatagramSink& clients_;
  };

  // `applying`: the engine runs the window's packets, and says nothing of them yet.
  enum class Stage : u8 { following, trading, sealed, applying };

  // The next epoch, once there is a Go.
  struct Ahead {
    Epoch epoch;
    Time boundary;
    Crew crew;
  };

  using Inputs = std::array<std::span<const Datagram>, max_lanes>;

  // In intake.cpp.
  std::optional<Porter::Moment> begin_round(Time now);
  void take_on_one_lane(std::span<const Datagram> datagrams, Time now);
  void take_on_lanes(std::span<const Datagram> datagrams, Time now);
  void take_all(Inputs& inputs, LaneSet lanes, Time now);
  void take_round(Inputs& inputs, LaneSet lanes, const Porter::Moment& moment);
  void log_admitted(LaneSet lanes, Time now);
  void send_frames() { clients_.front().send_frames(); }
  void take_idle(std::span<const Datagram> datagrams, Time now);

  // In sequencer.cpp.
  [[nodiscard]] Timing timing_at(const Tip& tip) const;
  std::vector<DatagramSink*> guard(std::span<DatagramSink* const> clients);
  bool gate_open(Time now);
  Time log(const Control& control, Time now);
  void run(const Control& control, Time now);
  void log_what_is_due(Time now);
  void close_block(Time now);
  void begin_trading();
  void apply(ByteView entries, std::span<const chain::Exclusion> exclusions);
  void run_all(std::span<const Entry> entries);
  // In settling.cpp, for chain mode.
  [[nodiscard]] bool must_settle() const;
  void settle(Time now);
  void drain();

  // In boundary.cpp.
  bool finalize(const Commit& commit);
  [[nodiscard]] Time seal_due() const;
  void seal(Time now);
  void take_stray(const Request& request, const Datagram& datagram, Time now);
  Time tick_window(Time now);
  void open(Time now);

  const Venue& venue_;
  GroupId group_;
  Timing own_timing_;
  Timing timing_;  // with the gate of the epoch's engine
  Tip tip_;        // of the final log
  Directory directory_;
  std::optional<chain::Inbox> inbox_;
  std::function<bool(SessionId)> censors_;
  std::map<SessionId, chain::SeatSet> faults_;  // in this tenure
  Referrer referrer_;
  // Two, since one home can collect the next epoch while it seals this one.
  std::array<LogWriter, 2> logs_;
  LogWriter* log_ = logs_.data();
  std::deque<FramesFirst> clients_;
  Team& team_;
  size_t lane_packets_;
  Responder responder_;
  Engine engine_;
  Herald herald_;
  DisconnectWatch watch_;
  std::vector<Porter> porters_;
  std::vector<std::vector<Datagram>> misdirected_;  // by the lane that they are for
  std::vector<Time> stamps_;                        // of a round
  size_t first_lane_ = 0;                           // of the last round
  std::vector<Throttle> signers_;                   // by account
  SequencerCounters counters_;
  Stage stage_ = Stage::following;
  std::optional<Ahead> ahead_;
  std::optional<Collector> collector_;
  bool halted_ = false;
  Time began_;  // the epoch that it trades
  Time last_block_;
  Time last_heartbeat_;
  Time seal_at_ = never;
  Time next_due_;  // of a timed entry
};

}  // namespace sunbook
