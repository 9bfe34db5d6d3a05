#pragma once

#include "client/record_stream.hpp"
#include "protocol/genesis.hpp"
#include "protocol/outbox.hpp"
#include "protocol/packet.hpp"

namespace sunbook {

// A node that may be the sequencer, with the keys that this session has for it.
struct SequencerContact {
  Address address;
  SessionKeys keys{};
};

// `addresses` are where nodes take orders, by node, and `secret` is the session's.
std::vector<SequencerContact> sequencer_contacts(const Genesis& genesis, std::span<const Address> addresses,
                                                 const Secret& secret, Epoch epoch);

struct SessionSetup {
  SessionId id;
  Epoch epoch;
  std::vector<SequencerContact> sequencers;
  // The first record to report. Without one, reports start with what happens from now on.
  std::optional<RecordSeq> first_record;
  Duration heartbeat = millis(500);
};

// The client's side of a session, as a state machine. It packs messages into packets, keeps each until it is
// final, resends what was lost or voided, and fetches the records that it missed. It finds the sequencer by
// itself, and follows a failover. One session must have only
// one client at a time.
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
  // The session's place is known, and what is submitted will be sent.
  [[nodiscard]] bool attached() const { return attached_; }
  // Every submitted message is final, and its records have been reported.
  [[nodiscard]] bool settled() const { return attached_ && submitted_ == 0 && records_.caught_up(); }
  [[nodiscard]] size_t unfinal_messages() const { return submitted_; }
  // Why the session can send no more, or empty.
  [[nodiscard]] std::string_view ended() const { return ended_; }
  // When a packet last became accepted or final, or a record last came.
  [[nodiscard]] Time last_progress() const { return last_progress_; }

 private:
  struct Packet {
    std::array<Message, max_messages> messages;
    u8 count = 0;
    u8 submitted = 0;  // by the application
  };

  bool queue(const Message& message);
  Message acknowledgement();
  void attach(const ResponseHeader& header);
  void handle(const Response& response, Time now);
  void handle_status(const ResponseHeader& header);
  void drop_final_packets(PacketSeq first_unfinal);
  void send(const SequencerContact& to, PacketSeq number, std::span<const Message> messages);
  void send_packets();
  void poll(bool everyone, Time now);
  [[nodiscard]] bool waiting() const;

  SessionSetup setup_;
  Outbox& outbox_;
  RecordStream records_;
  std::string_view ended_;
  bool attached_ = false;
  Tenure tenure_;
  size_t sequencer_ = 0;  // which of the setup's runs that tenure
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

  u64 poll_number_ = 0;
  bool poll_pending_ = false;
  PacketSeq sent_before_poll_;
  Duration patience_;
  Time retry_at_;
  Time next_heartbeat_;
  Time last_progress_;
  RecordSeq acknowledged_;
};

}  // namespace sunbook
