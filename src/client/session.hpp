#pragma once

#include "client/panel.hpp"
#include "client/polls.hpp"
#include "client/record_stream.hpp"
#include "client/route.hpp"
#include "client/tagger.hpp"
#include "protocol/genesis.hpp"
#include "protocol/outbox.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

struct SessionSetup {
  SessionId id;
  Secret secret{};
  Epoch epoch;                      // this one, or any before it
  std::vector<Endpoint> endpoints;  // of every home; the first is asked first
  // The first record to report. Without one, reports start with what happens from now on.
  std::optional<RecordSeq> first_record;
  Duration heartbeat = millis(500);

  // For a chain, whose endpoints must include its voters. The venue must outlive the session.
  const Venue* chain = nullptr;
  GroupId group;
  Duration force_after = seconds(1);  // a packet that waits this long while the log goes on is forced in
  u64 max_fee = 1'000'000;            // of a forced packet, and of new anchors
};

// The client's side of a session, as a state machine. It packs messages into packets, keeps each until it is
// final, resends what was lost or voided, and fetches the records that it missed. It finds the sequencer by
// itself, and follows a failover or a handoff. One session must have only one client at a time.
class Session {
 public:
  static constexpr size_t most_unfinal_packets = 8192;

  Session(const SessionSetup& setup, Outbox& outbox, Listener& listener);

  // Queues a message for the next `tick`. False if too much is unfinal, or the session has ended.
  bool submit(const Message& message);
  // Queues a message with no effect. Once it is final, so is all that happened to the session before it.
  bool submit_barrier() { return submit(acknowledgement()); }

  void receive(ByteView datagram, Time now);
  // Writes what is due to the outbox. Call after the calls above, and by the time that it returns.
  Time tick(Time now);

  [[nodiscard]] SessionId id() const { return setup_.id; }
  [[nodiscard]] Epoch epoch() const { return route_.epoch(); }
  // It has moved to an epoch that has not given it a record yet.
  [[nodiscard]] bool in_window() const { return in_window_; }
  // The session's place is known, and what is submitted will be sent.
  [[nodiscard]] bool attached() const { return attached_; }
  // Every submitted message is final, and its records have been reported.
  [[nodiscard]] bool settled() const {
    return attached_ && submitted_ == 0 && records_.caught_up() && !is_owed_records();
  }
  [[nodiscard]] size_t unfinal_messages() const { return submitted_; }
  // Why the session can send no more, or empty.
  [[nodiscard]] std::string_view ended() const { return ended_; }
  [[nodiscard]] u64 forced_packets() const { return chained_ ? chained_->forced : 0; }
  // When a packet last became accepted or final, or a record last came.
  [[nodiscard]] Time last_progress() const { return last_progress_; }

 private:
  struct Packet {
    std::array<Message, max_messages> messages;
    u8 count = 0;
    u8 submitted = 0;  // by the application
  };

  // What it needs on a chain, where no sequencer is believed.
  struct Chained {
    explicit Chained(const SessionSetup& setup);

    chain::Panel panel;
    chain::Tagger tagger;
    SigningKey key;
    Time started = never;
    std::optional<Time> epoch_began;        // by this machine's clock
    std::optional<PacketSeq> heard_packet;  // the sequencer's next, before the session is attached
    chain::SeatSet distrusted;
    Time ask_at;
    Time keys_at;
    Time disclose_at;
    Time extend_at;
    Time waits_since = never;  // for anything to become final
    Duration doubt;
    Time force_at = never;
    Time log_time;  // when that was set
    PacketSeq forced_until;
    u64 nonce = 0;
    u64 forced = 0;
  };

  // In session_chain.cpp.
  [[nodiscard]] bool is_owed_records() const;
  bool screen(const Response& response, size_t sender, Time now);
  void hear_panel(Time now);
  void attach_by_panel(Time now);
  Time tick_chain(Time now);
  void ask(chain::Inquiry inquiry, chain::Panel::Reach reach, Time now);
  void submit_item(chain::SignerKind kind, const chain::Action& action, Time now);
  void keep_keys(Time now);
  void correct_route(Time now);
  void force(Time now);
  [[nodiscard]] bool can_tag() const {
    return chained_->epoch_began && chained_->tagger.knows(route_.epoch());
  }
  void send_chained(const Address& to, const TagKey& key, bool is_copy, PacketSeq number, u8 flags, Time now);

  bool queue(const Message& message);
  Message acknowledgement();
  void attach(const ResponseHeader& header, Time now);
  void start_at(PacketSeq packet, RecordSeq first_unfinal);
  void move(Time now);
  void begin_tenure(Tenure tenure, Time now);
  void handle_late(const Response& response, Time now);
  void handle_window(const Response& response, Time now);
  void rewind_once();
  void made_progress(Time now);
  void handle(const Response& response, Time now);
  void handle_poll_answer(u32 poll, Time now);
  void drop_final_packets(PacketSeq first_unfinal);
  [[nodiscard]] Address address_of(const Route::Contact& contact) const;
  void send(const Address& to, const TagKey& key, PacketSeq number, std::span<const Message> messages,
            u8 flags = 0);
  [[nodiscard]] RequestHeader header_for(PacketSeq number, u8 flags) const;
  void send_packets(Time now);
  void poll(bool overdue, Time now);
  [[nodiscard]] bool waiting() const;

  SessionSetup setup_;
  Outbox& outbox_;
  Listener& listener_;
  Route route_;
  RecordStream records_;
  std::string_view ended_;
  bool attached_ = false;
  Tenure tenure_;
  u8 lane_ = 0;  // at this tenure's sequencer
  Time shuns_lane_until_;
  u64 data_turn_ = setup_.id.value;  // so that sessions spread over the data nodes
  // From a move until the new epoch's first ordinary response. Packets then count as accepted once queued.
  bool in_window_ = false;
  Tenure last_tenure_;  // of the epoch before
  PacketSeq queued_;    // the first whose window answer has not been reported
  std::optional<ResponseHeader> attach_mark_;

  // first_ <= accepted_ <= next_to_send_ <= sealed_. A packet's messages never change once it is sealed.
  std::deque<Packet> packets_;
  PacketSeq first_;
  PacketSeq accepted_;
  PacketSeq next_to_send_;
  PacketSeq sealed_;
  PacketSeq rewound_to_;
  size_t submitted_ = 0;
  bool paused_ = true;  // until a poll is answered

  Polls polls_;
  bool poll_pending_ = false;

  Duration patience_;
  Time retry_at_;
  Time next_heartbeat_;
  Time last_progress_;
  RecordSeq acknowledged_;
  std::unique_ptr<Chained> chained_;
};

}  // namespace sunbook
