#pragma once

#include "core/slab.hpp"
#include "peer/membership.hpp"
#include "protocol/allowance.hpp"
#include "protocol/copies.hpp"

namespace sunbook {

// Takes clients' copies of their packets, stamps them, and passes them to its home's crew. It answers
// nothing.
class DataNode {
 public:
  struct Counters {
    u64 passed{};
    u64 dropped{};  // malformed, of no open session, with a bad tag, or over a rate
  };

  // What the final log has changed.
  struct News {
    std::vector<SessionRow> sessions;
    std::vector<NodeId> receivers;
  };

  DataNode(const Membership& membership, PeerSender& peers)
      : membership_(membership), peers_(peers), clients_(membership.venue.limits().sessions) {}

  void hear(News news);
  void receive(std::span<const Datagram> datagrams, Time now);

  [[nodiscard]] const Counters& counters() const { return counters_; }

 private:
  struct Client {
    SessionRow row;
    bool has_key;
    TagKey key;
    Allowance allowance;
  };

  Client& client_of(SessionId session) { return clients_[session.value & (clients_.size() - 1)]; }
  // Null unless the session is open.
  const TagKey* key_of(SessionId session);
  void send(Time now);

  const Membership& membership_;
  PeerSender& peers_;
  Slab<Client> clients_;  // by slot
  std::vector<NodeId> receivers_;
  std::vector<TagJob> jobs_;
  std::vector<Request> requests_;  // by job
  std::vector<Tag> tags_;
  Bytes entries_;
  std::vector<size_t> cuts_;  // where a datagram ends
  Throttle output_;
  Counters counters_;
};

}  // namespace sunbook
