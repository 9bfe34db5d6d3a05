#pragma once

#include <boost/unordered/unordered_node_map.hpp>

#include "client/session.hpp"
#include "runtime/udp.hpp"
#include "sdk/node_client.hpp"

namespace sunbook {

// An account, as its owner holds it.
struct Owner {
  std::string name;
  AccountId id;
  SigningKey key{};

  [[nodiscard]] Intent intent(const Action& action) const {
    return {.signer = id, .key = key, .action = action, .signer_name = name};
  }
  [[nodiscard]] ItemIntent item(const chain::Action& action) const {
    return {.signer = id, .key = key, .action = action};
  }
  // The key in `terms` is replaced with that of the session's secret.
  [[nodiscard]] Intent opening(const Secret& secret, OpenSession terms) const;
};

// All that is needed to use a session, in this process or a later one.
struct SessionTicket {
  SessionId id;
  Secret secret{};
  u32 disconnect_ms{};
};

// Returns once the session is final. The key in `terms` is replaced with a new one.
SessionTicket open_session(NodeClient& venue, const Owner& owner, OpenSession terms = {});

struct AttachOptions {
  std::optional<RecordSeq> first_record;          // see SessionSetup
  Duration heartbeat = SessionSetup{}.heartbeat;  // and never more than a quarter of `disconnect_ms`
};

// Any number of sessions on one UDP socket. For one thread; listeners are called from `poll`.
class Connection {
 public:
  explicit Connection(const NodeClient& venue);
  // Of every home, and this epoch or any before it.
  Connection(std::vector<Endpoint> endpoints, Epoch epoch);
  // Needed on a chain, before any session is attached. The venue must outlive the connection.
  void belong_to(const Venue& venue, GroupId group) {
    chain_ = venue.genesis().chain ? &venue : nullptr;
    group_ = group;
  }
  [[nodiscard]] bool is_on_chain() const { return chain_ != nullptr; }
  // Replaces the endpoints and the epoch, for sessions that are attached from now on.
  void aim(std::vector<Endpoint> endpoints, Epoch epoch) {
    endpoints_ = std::move(endpoints);
    epoch_ = epoch;
  }

  // The listener must outlive the connection.
  const Session& attach(const SessionTicket& ticket, Listener& listener, const AttachOptions& options = {});

  // Not from a listener.
  void detach(SessionId session);

  // Queues a message for the next `flush` or `poll`. False if the session has too much that is not final, or
  // has ended.
  bool submit(SessionId session, const Message& message) { return touch(session).submit(message); }
  bool submit_barrier(SessionId session) { return touch(session).submit_barrier(); }

  // Sends what is queued, in as few packets as it fits.
  void flush();
  // Flushes, then handles what has arrived, waiting up to `most` for something to. Call it at least once
  // for each heartbeat.
  void poll(Duration most = {});

  // For another event loop: call `poll` when this can be read, and `flush` by that time and after each
  // `poll`.
  [[nodiscard]] int descriptor() const { return socket_.fd(); }
  [[nodiscard]] Time due() const { return due_; }
  [[nodiscard]] bool drained() const { return socket_.drained(); }

 private:
  struct Attached {
    Attached(const SessionSetup& setup, Outbox& outbox, Listener& listener)
        : session(setup, outbox, listener) {}
    Session session;
    bool touched = false;
  };

  Session& touch(SessionId id) { return touch(sessions_.at(id.value)); }
  Session& touch(Attached& attached);
  bool receive();

  std::vector<Endpoint> endpoints_;
  Epoch epoch_;
  std::shared_ptr<const Venue> kept_venue_;
  const Venue* chain_ = nullptr;
  GroupId group_;
  UdpSocket socket_;
  UdpSender sender_{socket_};
  Outbox outbox_{sender_};
  boost::unordered_node_map<u32, Attached> sessions_;
  std::vector<Attached*> touched_;
  Time due_ = never;  // no session needs a tick before this
};

}  // namespace sunbook
