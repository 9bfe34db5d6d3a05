// A node is three parts, which may each have a thread: the log, the final state, and trading. They share
// nothing but mailboxes and what is in `Shared`, so a slow disk or a snapshot never delays an order.
#pragma once

#include <atomic>
#include <boost/lockfree/spsc_queue.hpp>
#include <functional>

#include "node/config.hpp"
#include "replication/peer_link.hpp"

namespace sunbook {

using Task = std::move_only_function<void(Time now)>;

class Mailbox : public Interface {
 public:
  // From any thread. Tasks run in order, on the thread of the part that owns the mailbox.
  virtual void post(Task task) = 0;
};

class Part : public Interface {
 public:
  virtual void receive(std::span<const Datagram> /*datagrams*/, Time /*now*/) {}
  // Called after datagrams and tasks, and by the time that it returns.
  virtual Time tick(Time /*now*/) { return never; }
  // After datagrams: until when more may be left to gather, because waking this thread would slow their
  // sender.
  [[nodiscard]] virtual Time gather_until(Time now) const { return now; }
};

// Carries the sequencer's stream to its own node's log, with no system call and no wake-up.
class LocalStream {
 public:
  // Drops the message if the stream is full, as a network would.
  void push(const PeerMessage& message) {
    std::array<u8, max_datagram> buffer;
    const auto size = static_cast<u16>(encoded_size(message));
    encode_at(encode_at(buffer.data(), size), message);
    if (queue_.write_available() >= sizeof size + size) queue_.push(buffer.data(), sizeof size + size);
  }

  template <class Handle>
  void drain(Handle handle) {
    std::array<u8, max_datagram> buffer;
    while (queue_.pop(buffer.data(), sizeof(u16)) != 0) {
      const size_t size = queue_.pop(buffer.data(), load<u16>(buffer.data()));
      handle(decode<PeerMessage>({buffer.data(), size}).value());
    }
  }

 private:
  boost::lockfree::spsc_queue<u8> queue_{size_t{4} << 20U};
};

struct Shared {
  const NodeConfig& config;
  Membership membership;
  u64 run;  // random, and new in each process
  Mailbox& log_mail;
  Mailbox& state_mail;
  Mailbox& trade_mail;
  LocalStream stream;
  std::atomic<bool> log_trusted;
  std::atomic<u64> unapplied_bytes;  // of commits that wait for the state part
  std::atomic<Height> first_needed;  // the log before this is covered by two snapshots
};

}  // namespace sunbook
