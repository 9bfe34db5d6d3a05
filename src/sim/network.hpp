#pragma once

#include <map>

#include "core/datagram.hpp"
#include "core/random.hpp"
#include "sim/scheduler.hpp"

namespace sunbook::sim {

using Machine = u32;  // a node's or a client's

struct Packet {
  Machine sender{};
  Address from;
  Address to;
  Bytes bytes;
};

struct Weather {
  u32 loss_percent = 0;
  u32 duplicate_percent = 0;
  u32 corrupt_percent = 0;
  Duration delay = micros(50);
  Duration jitter;  // anything but zero reorders
};

class Network {
 public:
  Network(Scheduler& scheduler, Random& random) : scheduler_(scheduler), random_(random) {}

  Machine add_machine() { return machines_++; }
  // Twins listen on one address, and each gets what can reach it.
  void listen(Machine machine, const Address& address, std::function<void(Packet)> deliver);
  void send(Packet packet);

  // One way. Cuts add up, and each needs its own `mend`.
  void cut(Machine from, Machine to) { ++cuts_[{from, to}]; }
  void mend(Machine from, Machine to);

  [[nodiscard]] Machine machines() const { return machines_; }
  // A hash of all that was sent, and when.
  [[nodiscard]] u64 trace() const { return trace_; }

  Weather weather;
  std::function<bool(const Packet&)> blocks;  // a finer cut

 private:
  struct Listener {
    Machine machine;
    std::function<void(Packet)> deliver;
  };

  Scheduler& scheduler_;
  Random& random_;
  Machine machines_ = 0;
  std::multimap<u16, Listener> listeners_;  // by port
  std::map<std::pair<Machine, Machine>, u32> cuts_;
  u64 trace_ = 0;
};

// Where a state machine's datagrams leave its machine.
class Socket final : public DatagramSink {
 public:
  Socket(Machine machine, const Address& own, std::function<void(Packet)> out)
      : address(own), machine_(machine), out_(std::move(out)) {}

  void send(std::span<const Datagram> datagrams) override;

  const Address address;

 private:
  Machine machine_;
  std::function<void(Packet)> out_;
};

}  // namespace sunbook::sim
