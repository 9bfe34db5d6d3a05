#include "sdk/connection.hpp"

#include "runtime/clock.hpp"

namespace sunbook {
namespace {

// Loopback, unless some sequencer is elsewhere.
Address local_address_for(const std::vector<Endpoint>& endpoints) {
  Address local;
  for (const Endpoint& endpoint : endpoints) {
    const Address& remote = endpoint.address;
    if (!remote.is_loopback()) return {.version = remote.version};
    local = {.ip = remote.ip, .version = remote.version};
  }
  return local;
}

// Every node checks the signature of a forced packet. If all the sessions of a slow moment forced at once,
// that would slow the venue enough for them all to do it again.
Duration patience_of(size_t earlier_sessions) {
  return SessionSetup{}.force_after + millis(50) * (earlier_sessions % 20);
}

}  // namespace

Intent Owner::opening(const Secret& secret, OpenSession terms) const {
  terms.key = exchange_public_key(secret);
  Intent made = intent(terms);
  made.session_secret = secret;
  return made;
}

SessionTicket open_session(NodeClient& venue, const Owner& owner, OpenSession terms) {
  const Secret secret = random_secret();
  return {.id = {expect_ok(venue.transact(owner.opening(secret, terms)), "opening a session")},
          .secret = secret,
          .disconnect_ms = terms.disconnect_ms};
}

Connection::Connection(const NodeClient& venue) : Connection(venue.endpoints(), venue.epoch()) {
  kept_venue_ = venue.shared_venue();
  belong_to(*kept_venue_, venue.group());
}

Connection::Connection(std::vector<Endpoint> endpoints, Epoch epoch)
    : endpoints_(std::move(endpoints)), epoch_(epoch), socket_(local_address_for(endpoints_)) {}

const Session& Connection::attach(const SessionTicket& ticket, Listener& listener,
                                  const AttachOptions& options) {
  const SessionSetup setup{
      .id = ticket.id,
      .secret = ticket.secret,
      .epoch = epoch_,
      .endpoints = endpoints_,
      .first_record = options.first_record,
      .heartbeat = ticket.disconnect_ms == 0
                       ? options.heartbeat
                       : std::min(options.heartbeat, micros(u64{ticket.disconnect_ms} * 250)),
      .chain = chain_,
      .group = group_,
      .force_after = patience_of(sessions_.size())};
  const auto [entry, added] = sessions_.try_emplace(ticket.id.value, setup, outbox_, listener);
  if (!added) throw Failure("the session is attached already");
  return touch(entry->second);
}

void Connection::detach(SessionId session) {
  flush();  // the outbox may point at its keys
  sessions_.erase(session.value);
}

Session& Connection::touch(Attached& attached) {
  if (!std::exchange(attached.touched, true)) touched_.push_back(&attached);
  return attached.session;
}

void Connection::flush() {
  const Time now = clock_now();
  if (now >= due_) {
    due_ = never;
    for (auto& [id, attached] : sessions_) touch(attached);
  }
  for (Attached* attached : touched_) {
    attached->touched = false;
    due_ = std::min(due_, attached->session.tick(now));
  }
  touched_.clear();
  outbox_.flush();
}

// On a chain a session that seems to wait asks five voters, so their answers must not be left to pile up.
bool Connection::receive() {
  const size_t most_batches = is_on_chain() ? 256 : 1;
  for (size_t batch = 0; batch < most_batches; ++batch) {
    const auto datagrams = socket_.receive();
    if (datagrams.empty()) return batch > 0;
    const Time now = clock_now();
    for (const Datagram& datagram : datagrams) {
      if (datagram.bytes.size() < sizeof(ResponseHeader)) continue;
      const auto found = sessions_.find(load<ResponseHeader>(datagram.bytes.data()).session.value);
      if (found != sessions_.end()) touch(found->second).receive(datagram.bytes, now);
    }
    if (socket_.drained()) break;
  }
  return true;
}

void Connection::poll(Duration most) {
  flush();
  if (receive() || most.zero()) return;
  wait_readable({socket_.fd()}, std::min(most, due_ - clock_now()));
  receive();
}

}  // namespace sunbook
