#pragma once

#include "protocol/timing.hpp"
#include "sequencer/log_writer.hpp"
#include "sequencer/responder.hpp"

namespace sunbook {

// What is final of the next epoch, as the trading thread knows it.
struct FinalWindow {
  Epoch follows;
  Time boundary;
  Tip tip;
  Chain blocks;  // of this node's group, up to the start of the tip's tenure at least
  bool may_open{};
};

// Runs a tenure of a window. It logs packets and says that they are queued, which needs no state of the book.
class Collector {
 public:
  // The window's tenure must have no block yet.
  Collector(const Venue& venue, const Timing& timing, const FinalWindow& window, LogWriter& log,
            Responder& responder, const EngineState& state);

  // For a packet of its epoch, which has the link's other keys. False if it was not logged.
  bool take(const Request& request, SessionLink& link, const Datagram& datagram, Time now);
  // Call after each batch of packets, and by the time that it returns.
  Time tick(Time now);
  // False if the window has gone on without this tenure.
  bool follow(const FinalWindow& window);

  // The entries since the last call, from the window's first on. They last until the next `take` or `tick`.
  // On a chain they are only those that are final, since their exclusions must be known.
  ByteView unapplied();
  [[nodiscard]] std::span<const chain::Exclusion> exclusions() const { return exclusions_; }
  // On a chain, once the sealed log is here: takes no more packets if the window may open, so that all can be
  // final.
  void wind_up(Time now);
  // Whether the window has begun, is final nearly to its end, and may be opened.
  [[nodiscard]] bool can_open(Time now) const {
    return is_ripe(now) && (state_.escrow ? applied_ == entries_.size() : !log_.lags(timing_, now));
  }
  // Ends the window's last block, and gives the responder the sessions' addresses.
  void close(Time now);

  [[nodiscard]] Epoch epoch() const { return log_.epoch(); }
  [[nodiscard]] Time boundary() const { return boundary_; }
  [[nodiscard]] Epoch follows() const { return follows_; }
  [[nodiscard]] Tenure tenure() const { return log_.tenure(); }

 private:
  struct Queue {
    SessionId session;
    PacketSeq next;
    std::optional<PacketSeq> halted_from;
    Address address;
  };

  // Only a lying sequencer can have filled a window that has not begun.
  [[nodiscard]] bool is_full() const;
  [[nodiscard]] bool is_ripe(Time now) const {
    return may_open_ && (begun_ || is_full()) && now >= boundary_;
  }
  Queue& queue_of(SessionId session);
  void note(const Entry& entry);
  void append(EntryKind kind, ByteView payload, Time now);
  void log_what_is_due(Time now);
  [[nodiscard]] bool has_room_for(const Request& request) const;
  void answer(const Request& request, const SessionLink& link, const Address& to, ResponseKind kind);

  Timing timing_;
  LogWriter& log_;
  Responder& responder_;
  const EngineState& state_;
  Epoch follows_;
  Time boundary_;
  Duration leap_;
  Slab<Queue> queues_;
  u32 slots_used_ = 0;
  Bytes entries_;
  size_t applied_ = 0;
  bool begun_ = false;
  bool halted_ = false;
  bool may_open_ = false;
  bool winding_up_ = false;
  Time final_time_;
  std::vector<chain::Exclusion> exclusions_;
  Time last_block_;
  Time last_heartbeat_;
};

}  // namespace sunbook
