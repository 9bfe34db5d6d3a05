#pragma once

#include <deque>

#include "node/node.hpp"
#include "sim/memory_disk.hpp"
#include "sim/network.hpp"

namespace sunbook::sim {

// What all machines of a simulation share.
struct Ground {
  Ground(u64 seed, Time start) : random(seed), scheduler(start) {}

  Random random;
  Scheduler scheduler;
  Network network{scheduler, random};
  Duration wake_up = micros(20);  // the longest that a thread usually takes to run
};

// Lanes take their turns in any order. Between two meetings they share nothing that either writes, which the
// tests on real threads check, so this reaches every interleaving that matters.
class ShuffledTeam final : public Team {
 public:
  explicit ShuffledTeam(Random& random) : random_(random) {}
  void run(LaneSet lanes, Job job) override;

 private:
  Random& random_;
};

// A machine that runs a real node. Each part is a thread of its own, which wakes a little late.
class Host {
 public:
  Host(Ground& ground, const SignatureScheme& scheme, NodeConfig node_config, const NodeKeys& node_keys);
  ~Host() { kill(); }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;

  // Does nothing if it is running. A fault of the disk can stop it again at once.
  void start();
  // What was written stays, synced or not.
  void kill();
  void cut_power();
  // What arrives meanwhile waits, as much of it as a socket holds.
  void pause() { paused_ = true; }
  void resume();
  // What comes to its port waits, while the other lanes go on.
  void stall_lane(size_t lane) { stalled_.add(lane); }
  void free_lanes();

  [[nodiscard]] bool running() const { return node != nullptr && !paused_; }
  [[nodiscard]] Time clock() const { return ground_.scheduler.now() + clock_error; }
  [[nodiscard]] NodeId id() const { return config.self; }
  [[nodiscard]] HomeId home() const { return config.identity.home; }
  [[nodiscard]] GroupId group() const { return config.identity.group; }
  [[nodiscard]] bool is_voter() const { return config.identity.role == Role::voter; }
  [[nodiscard]] std::string_view name() const { return config.identity.name.view(); }
  [[nodiscard]] bool takes_orders_at(const Address& address) const {
    return lane_at(address) < config.lanes.count;
  }
  [[nodiscard]] bool leading() const { return node != nullptr && node->shared().office == Office::leading; }

  static constexpr std::string_view died_sending = "it died while sending";

  const Machine machine;
  NodeConfig config;
  NodeKeys keys;
  MemoryDisk disk;
  std::unique_ptr<Node> node;
  Duration clock_error;      // it wraps round for a clock that is behind
  u64 sends_left = ~u64{0};  // after which it dies, in the middle of whatever it is doing
  bool honest = true;
  SessionId censored;   // whose forced packets it does not apply
  std::string failure;  // why it last stopped by itself

  // Each may be empty. `on_send` returns false to keep the packet off the network.
  std::function<bool(const Packet&)> on_send;
  std::function<void(const Packet&)> on_receive;
  std::function<void()> after_step;
  std::function<void()> on_failure;

 private:
  class Thread final : public Mailbox {
   public:
    Thread(Host& host, Part& (*part_of)(Node&));
    void post(Task task) override;
    void wake();

    std::vector<Task> tasks;
    std::vector<Packet> packets;

   private:
    void run();

    Host& host_;
    Part& (*part_of_)(Node&);
    Alarm alarm_;
  };

  [[nodiscard]] u16 lane_at(const Address& address) const {
    return static_cast<u16>(address.port - config.listen.orders.port);
  }
  void send(Packet packet);
  void arrive(Thread& thread, Packet packet);
  void fail(const Failure& why);

  Ground& ground_;
  const SignatureScheme& scheme_;
  std::optional<Venue> venue_;  // its own, since it learns of nodes
  Socket peer_socket_;
  std::deque<Socket> order_sockets_;  // by lane
  ShuffledTeam team_;
  LaneSet stalled_;
  std::vector<Packet> held_;  // at stalled lanes
  std::deque<Thread> threads_;
  bool paused_ = false;
};

}  // namespace sunbook::sim
