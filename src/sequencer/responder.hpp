#pragma once

#include <boost/circular_buffer.hpp>

#include "core/throttle.hpp"
#include "peer/membership.hpp"
#include "protocol/outbox.hpp"
#include "protocol/packet.hpp"
#include "replica/history.hpp"
#include "replica/tip.hpp"

namespace sunbook {

// What a sequencer knows of a session besides what the log says.
struct SessionLink {
  SessionId session;
  bool has_keys;  // for the responder's epoch
  bool has_shared;
  bool unsent;    // it is on the list of those with records to send
  bool unmarked;  // it is on the list of those that the next block must mark
  SessionKeys keys;
  u32 noticed;      // the number of the last notice that it was sent
  Address address;  // where its last fresh packet came from
  Address caller;   // where a packet came from before this tenure
  RecordSeq sent;
  RecordSeq final_record;  // the first that is not final
  PacketSeq final_packet;
  u64 last_poll;
  Throttle packets;
  Throttle polls;
  std::array<RecordSeq, 16> answers;  // where the records of its latest packets begin; 0 if not known

  // Off the path of an order.
  Secret shared;
  std::optional<u16> other_epoch;  // of its last packet for another epoch than the one being traded
  SessionKeys other_keys;
  Throttle redirects;

  // Past four times its rate, which counts heartbeats too, packets are turned away, so that no session can
  // fill the log. Below that, messages over the rate are logged, and rejected there.
  [[nodiscard]] bool may_send(Time now) const { return packets.allows(now, seconds(2)); }
  void charge(const SessionRow& row, size_t messages, Time now) {
    packets.charge(now, {std::min(row.cost.value / 4, millis(10).value) * messages});
  }
};

// Turns an engine's events into datagrams for clients: records, answers to polls, notices and final marks.
class Responder final : public EventSink {
 public:
  Responder(const Membership& membership, const EngineState& state, bool prefault, DatagramSink& clients);

  // Takes over a final state's sessions, with the records that they may still ask for.
  void adopt(const History& history);
  // Before its tenure: does the key exchange of a few sessions, so that the takeover need not. False once all
  // are done.
  bool prepare_keys();
  [[nodiscard]] bool has_all_keys() const { return unkeyed_.empty(); }
  // All that has happened so far is final. No record is sent until `speak`.
  void begin(Epoch epoch, Tenure tenure);
  // Clients that have asked for this sequencer are told.
  void speak();
  // The tenure is over, and all of it is final.
  void end();
  // For a session whose packets a window has taken.
  void bind(SessionId session, const Address& address);

  // With its keys. Null if no session has that id.
  SessionLink* find(SessionId session) {
    SessionLink& link = links_[state_.slot_of(session)];
    if (link.session != session || session == SessionId{}) return nullptr;
    if (!link.has_keys) derive_keys(link);
    return &link;
  }

  // For a packet of any epoch, if its tag is good. The link's other keys are then that epoch's.
  SessionLink* find_sender(const Request& request, u64& unknown, u64& bad_tag);
  // Under those keys. Returns room for the header's count of records.
  u8* answer(const SessionLink& link, const Address& to, ResponseHeader header);
  // A notice, under either keys.
  void tell(const SessionLink& link, ByteView notice, Duration left);
  void redirect(const SessionLink& link, const Address& to, ByteView notice, Duration left);
  SessionLink& link_at(u32 slot) { return links_[slot]; }

  // Call before the engine runs a packet that was logged.
  void accept(SessionLink& link, PacketSeq number, const Address& from) {
    link.address = from;
    link.answers[number.value % link.answers.size()] = state_.session(link.session).next_record;
    list_unmarked(link);
  }

  void consume(std::span<const Event> events, bool more) override;
  // Sends everything that is waiting.
  void flush();

  void notify(const SessionLink& link, ResponseKind kind, const Address& to);
  void answer_duplicate(const SessionLink& link, PacketSeq number, const Address& from);
  void answer_poll(const SessionLink& link, RecordSeq first);

  // All that has happened so far is in this block or an earlier one.
  void block_closed(BlockHeight height);
  void finalize(BlockHeight height);

  [[nodiscard]] Tenure tenure() const { return tenure_; }
  [[nodiscard]] const History& history() const { return history_; }

 private:
  struct Mark {
    BlockHeight block;
    SessionId session;
    RecordSeq record;
    PacketSeq packet;
  };

  void derive_keys(SessionLink& link) const;
  [[nodiscard]] SessionKeys keys_for(SessionLink& link, Epoch epoch) const;
  void list_unsent(SessionId session);
  void list_unmarked(SessionLink& link) {
    if (!std::exchange(link.unmarked, true)) unmarked_.push_back(state_.slot_of(link.session));
  }
  u8* start(const SessionLink& link, const Address& to, ResponseHeader header);
  void send_records(const SessionLink& link, RecordSeq first, RecordSeq end);
  void send_mark(const SessionLink& link);

  const Membership& membership_;
  Epoch epoch_;
  Tenure tenure_;
  bool silent_ = true;
  const EngineState& state_;
  History history_;
  Outbox outbox_;
  Slab<SessionLink> links_;
  std::vector<u32> unsent_;  // slots
  std::vector<u32> unmarked_;
  boost::circular_buffer<Mark> marks_;
  std::vector<u32> unkeyed_;
  size_t streamed_ = 0;  // events of the entry that is running
};

}  // namespace sunbook
