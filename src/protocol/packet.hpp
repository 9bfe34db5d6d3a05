// The datagrams between a client and the sequencer.
#pragma once

#include "core/codec.hpp"
#include "core/datagram.hpp"
#include "crypto/keys.hpp"
#include "crypto/siphash.hpp"
#include "protocol/genesis.hpp"
#include "protocol/message.hpp"

namespace sunbook {

struct RequestHeader {
  SessionId session;
  u16 epoch{};    // the low 16 bits
  u8 count{};     // of messages, and perhaps `resumes` and `copied`
  u8 interval{};  // its low bits; zero outside chain mode, and in a poll
  PacketSeq number;
};

inline constexpr size_t max_messages = 10;
// Every earlier packet of the session is final, so a window can begin with this one.
inline constexpr u8 resumes = 0x80;
// A data node is sent a copy.
inline constexpr u8 copied = 0x40;

// A header, the messages, the sequencer's tag and the committee's.
constexpr size_t request_size(size_t messages) {
  return sizeof(RequestHeader) + messages * sizeof(Message) + 2 * sizeof(Tag);
}

// A request whose length agrees with its header. Its tag is still to be checked.
class Request {
 public:
  static std::optional<Request> parse(ByteView bytes) {
    if (bytes.size() < request_size(1) || bytes.size() > request_size(max_messages)) return std::nullopt;
    const Request request(bytes);
    return bytes.size() == request_size(request.header().count & (copied - 1U)) ? std::optional(request)
                                                                                : std::nullopt;
  }

  Request() = default;

  [[nodiscard]] RequestHeader header() const { return load<RequestHeader>(bytes_.data()); }
  [[nodiscard]] size_t count() const { return (bytes_.size() - request_size(0)) / sizeof(Message); }
  [[nodiscard]] Message message(size_t index) const {
    return load<Message>(bytes_.data() + sizeof(RequestHeader) + index * sizeof(Message));
  }
  [[nodiscard]] ByteView bytes() const { return bytes_; }
  [[nodiscard]] ByteView tagged() const { return bytes_.first(bytes_.size() - 2 * sizeof(Tag)); }
  [[nodiscard]] Tag tag() const { return load<Tag>(bytes_.data() + tagged().size()); }
  [[nodiscard]] Tag committee_tag() const { return load<Tag>(bytes_.data() + tagged().size() + sizeof(Tag)); }

 private:
  explicit Request(ByteView bytes) : bytes_(bytes) {}
  ByteView bytes_;
};

// Writes the header, with the count added, and 1 to 10 messages. Returns the end, where the tags go.
u8* write_request(u8* out, RequestHeader header, std::span<const Message> messages);
// A whole request, tagged.
Bytes make_request(const RequestHeader& header, std::span<const Message> messages, const TagKey& key);

SUNBOOK_ENUM(ResponseKind, records, status, final_mark, history_gone, busy, wrong_number, wrong_epoch, closed,
             stale_poll, notice, lane, no_copy, queued, queue_busy, queue_gap, queue_status, interval, stale)

struct ResponseHeader {
  SessionId session;
  u16 epoch{};
  ResponseKind kind{};
  u8 count{};
  Tenure tenure;
  u32 poll{};  // the low bits of the number of the session's latest poll
  // records: the first one's number. status: the next to be issued. final_mark: the first that is not final.
  // history_gone: the oldest that is kept. stale_poll: the last poll's whole number.
  // wrong_epoch: the epoch in force. notice: nanoseconds until its time. queued: the packet that is answered.
  // lane: what to add to the sequencer's port. interval, stale: nanoseconds since the epoch began. Otherwise
  // zero.
  RecordSeq record;
  // The packet that the session accepts next. In a final mark, the first that is not final. Zero from a
  // window that has none of its packets.
  PacketSeq packet;
};

inline constexpr size_t max_records = (max_datagram - sizeof(ResponseHeader) - sizeof(Tag)) / sizeof(Record);

// A response whose length and tag were checked.
class Response {
 public:
  static std::optional<Response> open(ByteView bytes, const TagKey& key);

  [[nodiscard]] ResponseHeader header() const { return load<ResponseHeader>(bytes_.data()); }
  [[nodiscard]] ByteView body() const {
    return bytes_.subspan(sizeof(ResponseHeader), header().count * sizeof(Record));
  }
  [[nodiscard]] Record record(size_t index) const {
    return load<Record>(bytes_.data() + sizeof(ResponseHeader) + index * sizeof(Record));
  }

 private:
  explicit Response(ByteView bytes) : bytes_(bytes) {}
  ByteView bytes_;
};

// A node that can sequence, a data node or a chain's voter, as a client needs to know it.
struct Endpoint {
  NodeId node;
  PublicKey exchange_key{};
  Address address;
  HomeId home;
  Role role{};
  Seat seat;
};

inline Endpoint endpoint_of(NodeId node, const NodeIdentity& identity, const Address& orders) {
  return {.node = node,
          .exchange_key = identity.exchange_key,
          .address = orders,
          .home = identity.home,
          .role = identity.role,
          .seat = identity.seat};
}

// Where the book goes next, or where it has gone. It is the body of a response, padded to whole records.
struct Notice {
  Epoch epoch;
  Time at;
  u8 firm{};      // the move is final; until then it can be put off
  u8 held{};      // it has been put off
  u8 skips{};     // it passes over an epoch's number
  u8 new_date{};  // day orders expire
  Name home;
  std::vector<Endpoint> endpoints;  // the first is asked first, and data nodes come last
};

struct SessionKeys {
  TagKey request;
  TagKey response;
};

// `shared` is the X25519 secret of the session's key and the sequencer's. Of the epoch only the bits that a
// packet carries count.
SessionKeys derive_session_keys(const Secret& shared, const PublicKey& session_key, Epoch epoch,
                                NodeId sequencer);

static_assert(sizeof(RequestHeader) == 16 && sizeof(ResponseHeader) == 32);

}  // namespace sunbook
