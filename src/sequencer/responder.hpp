#pragma once

#include <boost/circular_buffer.hpp>

#include "peer/membership.hpp"
#include "protocol/outbox.hpp"
#include "protocol/packet.hpp"
#include "protocol/tesla.hpp"
#include "replica/history.hpp"
#include "replica/tip.hpp"
#include "sequencer/session_link.hpp"

namespace sunbook {

// What the sequencer's tag is of. A poll is never logged, and so has no committee tag.
inline ByteView tagged_part(const Request& request, bool chained, u32 interval,
                            chain::RequestBuffer& buffer) {
  return chained && request.message(0).kind != MessageKind::poll
             ? chain::covered_bytes(request, interval, buffer)
             : request.tagged();
}

// Turns an engine's events into datagrams for clients: records, answers to polls, notices and final marks.
// Each lane has its own way out, so lanes may call the methods that take a link side by side.
class Responder final : public EventSink {
 public:
  Responder(const Membership& membership, const EngineState& state, bool prefault,
            std::span<DatagramSink* const> clients);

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

  // Where packets with that id belong, even if no session has it.
  [[nodiscard]] u8 lane_of(SessionId session) const { return lanes_[state_.slot_of(session)]; }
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
  void accept(SessionLink& link, PacketSeq number) {
    link.admitted = number;
    link.answers[number.value % link.answers.size()] = state_.session(link.session).next_record;
    list_unmarked(link);
  }

  void consume(std::span<const Event> events, bool more) override;
  EventSink* for_lane(size_t lane) override { return voices_[lane].get(); }
  // Sends everything that is waiting.
  void flush();
  void flush_lane(size_t lane);
  void trim_history() { history_.trim(); }

  void notify(const SessionLink& link, ResponseKind kind, const Address& to);
  void tell_time(const SessionLink& link, ResponseKind kind, const Address& to, Duration elapsed);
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

  struct alignas(apart) Voice final : EventSink {
    Voice(Responder& whole, size_t number, DatagramSink& clients);
    void consume(std::span<const Event> events, bool /*more*/) override { responder.store(events); }
    void end_round() override { responder.flush_lane(lane); }

    Responder& responder;
    size_t lane;
    Outbox outbox;
    std::vector<u32> unsent;  // slots
    std::vector<u32> unmarked;
  };

  void flush_outboxes();
  void replace_link(SessionLink& link, SessionId session);
  void store(std::span<const Event> events);
  void derive_keys(SessionLink& link) const;
  [[nodiscard]] SessionKeys keys_for(SessionLink& link, Epoch epoch) const;
  void list_unsent(SessionId session);
  void list_unmarked(SessionLink& link) {
    if (!std::exchange(link.unmarked, true))
      voices_[link.lane]->unmarked.push_back(state_.slot_of(link.session));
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
  std::vector<std::unique_ptr<Voice>> voices_;
  Slab<SessionLink> links_;
  Slab<u8> lanes_;  // by slot, apart from the links so that any lane can read it
  boost::circular_buffer<Mark> marks_;
  std::vector<u32> unkeyed_;
  size_t streamed_ = 0;  // events of the entry that is running
};

}  // namespace sunbook
