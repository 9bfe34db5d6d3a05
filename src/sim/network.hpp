#pragma once

#include <map>

#include <set>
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
  Time held_since = never;  // at a stalled lane
};

struct Weather {
  u32 loss_percent = 0;
  u32 duplicate_percent = 0;
  u32 corrupt_percent = 0;
  Duration delay = micros(50);
  Duration jitter;  // anything but zero reorders
};

// Between homes. A datagram takes the second path if it goes to a second address.
struct Wan {
  static constexpr u16 second_ports = 3000;

  std::array<std::array<Duration, 3>, 3> one_way{};
  u64 stretch = 1;
  std::set<std::tuple<HomeId, HomeId, size_t>> cuts;  // from, to and path; for nodes alone
};

class Network {
 public:
  Network(Scheduler& scheduler, Random& random) : scheduler_(scheduler), random_(random) {}

  Machine add_machine(HomeId home = {}) {
    homes_.push_back(home);
    return machines() - 1;
  }
  // Twins listen on one address, and each gets what can reach it.
  void listen(Machine machine, const Address& address, std::function<void(Packet)> deliver);
  void send(Packet packet);

  // One way. Cuts add up, and each needs its own `mend`.
  void cut(Machine from, Machine to) { ++cuts_[{from, to}]; }
  void mend(Machine from, Machine to);

  [[nodiscard]] Machine machines() const { return static_cast<Machine>(homes_.size()); }
  // A hash of all that was sent, and when.
  [[nodiscard]] u64 trace() const { return trace_; }

  Weather weather;
  Wan wan;
  std::function<bool(const Packet&)> blocks;  // a finer cut

 private:
  struct Listener {
    Machine machine;
    std::function<void(Packet)> deliver;
  };

  std::optional<Duration> distance(const Packet& packet, Machine to);

  Scheduler& scheduler_;
  Random& random_;
  std::vector<HomeId> homes_;
  std::map<std::pair<Machine, u16>, Time> last_arrivals_;  // from afar, by sender and port
  std::multimap<u16, Listener> listeners_;                 // by port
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
