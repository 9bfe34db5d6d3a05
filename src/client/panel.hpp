#pragma once

#include <functional>
#include "client/record_stream.hpp"
#include "protocol/inquiry.hpp"
#include "protocol/outbox.hpp"

namespace sunbook::chain {

// A chain's voters, as one session hears them. It believes what those of two operators say, since one may
// lie.
class Panel {
 public:
  // `secret` is the session's. Of the endpoints it takes the voters.
  Panel(const Secret& secret, std::span<const Endpoint> endpoints);

  // To three of that home's that have been quick to answer, to all of that home's, or to all that there are.
  enum class Reach : u8 { few, home, all };
  void ask(Inquiry inquiry, HomeId home, Reach reach, Outbox& outbox, Time now);
  // False unless it is a voter's word on that session.
  bool receive(ByteView datagram, SessionId session, Time now);

  // Makes final what two have vouched for, in place of any other records. Returns the first packet that is
  // not final.
  PacketSeq weigh(RecordStream& records);
  // Whether some voter's word does not fit what is here, and it should be asked again.
  [[nodiscard]] bool is_at_odds() const { return at_odds_; }

  // The highest value that the latest attestations of two operators reach.
  template <class Value>
  [[nodiscard]] auto agreed(Value value_of) const {
    return second_highest([&](const Member& one) {
      return one.last ? std::optional(std::invoke(value_of, *one.last)) : std::nullopt;
    });
  }
  // One of two that are alike in that respect, and answer an inquiry no older than `since`. Null if there are
  // none.
  [[nodiscard]] const Attestation* seconded(const std::function<Bytes(const Attestation&)>& respect,
                                            Time since) const;
  [[nodiscard]] std::vector<EpochKeys> agreed_keys() const;

 private:
  struct Claim {
    RecordSeq first;
    RecordSeq next;
    PacketSeq packet;
    Tag digest{};
  };
  struct Member {
    Endpoint endpoint;
    SessionKeys keys{};
    TagKey digest_key{};
    std::optional<Attestation> last;
    u64 answered{};  // the last inquiry
    Time answered_at;
    std::vector<EpochKeys> offered;
    RecordSeq fetched_from;
    std::vector<Record> fetched;
    std::deque<Claim> unchecked;
    std::deque<Claim> matched;  // whose records are not final yet
    RecordSeq vouched;
    PacketSeq packet;
  };

  // `value_of` gives an optional. Zero if fewer than two operators have a value.
  template <class Value>
  [[nodiscard]] auto second_highest(Value value_of) const {
    std::array<std::invoke_result_t<Value, const Member&>, seats> highest{};
    for (const Member& one : members_)
      highest[one.endpoint.seat.value] = std::max(highest[one.endpoint.seat.value], value_of(one));
    std::ranges::sort(highest);
    return highest[seats - 2].value_or(typename decltype(highest)::value_type::value_type{});
  }
  void check_claims(Member& member, const RecordStream& records);
  bool impose_fetched(RecordStream& records);

  std::deque<Member> members_;
  u64 number_ = 0;
  u64 revision_ = 0;
  bool at_odds_ = false;
  std::vector<Record> scratch_;
};

}  // namespace sunbook::chain
