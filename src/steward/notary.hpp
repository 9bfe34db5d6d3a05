#pragma once

#include "protocol/inquiry.hpp"
#include "protocol/outbox.hpp"
#include "replica/replica.hpp"

namespace sunbook::chain {

// A voter's word to clients on what is final. It also takes their sessions' own items, and their disclosures.
class Notary {
 public:
  Notary(const Venue& venue, NodeId self, const Secret& exchange, DatagramSink& clients)
      : venue_(venue), self_(self), exchange_(exchange), outbox_(clients) {}

  // Any bytes. Returns an item to pass on.
  std::optional<Item> receive(const Replica& replica, ByteView datagram, const Address& from, Time now);
  // To those who have lately asked, if there is anything new for them. True if there is more at once.
  bool attest(const Replica& replica, Time now);
  // The newest that the session has made, if it has made one of that chain.
  [[nodiscard]] std::optional<Disclosure> disclosed(const AnchorKey& key, Seat sequencer) const;

 private:
  struct Client {
    SessionId session;
    SessionKeys keys{};
    TagKey digest_key{};
    Throttle work;
    u64 number{};
    Address address;
    Time until;
    RecordSeq next;  // to attest
    PacketSeq packet;
    std::optional<Disclosure> disclosure;
  };

  void take(const State& state, Client& client, const Disclosure& disclosure, Time now) const;
  void tell_subscribers(const Replica& replica, Time now);
  void send(const Replica& replica, GroupId group, Client& client, bool with_records, bool with_keys);

  const Venue& venue_;
  NodeId self_;
  Secret exchange_;
  Outbox outbox_;
  std::map<SlotKey, Client> clients_;
  std::set<SlotKey> subscribed_;
  Bytes records_;
  Height attested_;
  bool is_owed_ = false;  // some records were left for later
};

// Those of the current epoch and the next few that are chosen, with whether the session is anchored for them.
std::vector<EpochKeys> offered_keys(const Venue& venue, const Replica& replica, const SessionKey& session);
// Of a group's last final block.
u32 final_interval(const Venue& venue, const Tip& tip, GroupId group);

}  // namespace sunbook::chain
