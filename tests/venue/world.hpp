// A sequencer's node, a voter's node and clients in one thread, on a virtual clock, network and disks.
#pragma once

#include <deque>
#include <nlohmann/json_fwd.hpp>

#include "client/session.hpp"
#include "node/node.hpp"
#include "support/memory_disk.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

class World;

// One address on the network.
class Endpoint final : public DatagramSink {
 public:
  Endpoint(World& world, u16 port) : address(Address::loopback(port)), world_(world) {}
  void send(std::span<const Datagram> datagrams) override;
  const Address address;

 private:
  World& world_;
};

class Inbox final : public Mailbox {
 public:
  void post(Task task) override { tasks.push_back(std::move(task)); }
  std::deque<Task> tasks;
};

struct Host {
  Host(World& world, u16 port) : peer(world, port), orders(world, port + 1) {}

  NodeConfig config;
  MemoryDisk disk;
  Endpoint peer;
  Endpoint orders;
  std::array<Inbox, 3> inboxes;
  std::unique_ptr<Node> node;
  bool paused = false;
  Duration clock_error;
  std::string failure;  // what stopped it
};

// A client that remembers all that it is told, and checks the order of it.
struct Trader final : Listener {
  Trader(World& world, u16 port, const SessionSetup& session_setup);

  void on_executed(RecordSeq number, const Record& record) override;
  void on_final(RecordSeq number, const Record& record) override;
  void on_voided(RecordSeq first) override;
  void on_lost(RecordSeq first, RecordSeq next) override;
  void submit(const Message& message);

  SessionSetup setup;
  Endpoint endpoint;
  Outbox outbox{endpoint};
  Session session;
  bool asleep = false;
  std::vector<Message> sent;
  std::map<RecordSeq, Record> unfinal;
  std::map<RecordSeq, Record> final;
  u64 voided = 0;
  u64 lost = 0;
};

struct Faults {
  u32 loss_percent = 0;
  u32 duplicate_percent = 0;
  u32 corrupt_percent = 0;
  Duration jitter;
};

class World {
 public:
  static constexpr BookId book{1};
  static constexpr Limits limits{.orders = 50'000,
                                 .orders_per_account = 50'000,
                                 .accounts = 16,
                                 .sessions = 16,
                                 .messages_per_second = 1'000'000};

  // With one book, whose fees go to the first account.
  explicit World(u64 seed = 1, const std::function<void(NodeConfig&)>& configure = {});

  void start(Host& host);
  void crash(Host& host);

  void step();
  void run_for(Duration span);
  // Throws if it does not come true within a virtual minute.
  void run_until(const std::function<bool()>& done);
  // Until all that the traders have sent, and all that it caused, is final and known to them.
  void settle();

  HttpResponse http(Host& host, const HttpRequest& request);
  nlohmann::json post(Host& host, const std::vector<Transaction>& transactions);
  Transaction next_transaction(AccountId signer, const Action& action);
  Outcome transact(AccountId signer, const Action& action);

  AccountId add_account();
  SessionSetup open_session(AccountId account, u32 disconnect_ms = 0, u32 rate = 0);
  Trader& attach(const SessionSetup& setup);
  Trader& add_trader(u32 disconnect_ms = 0) { return attach(open_session(add_account(), disconnect_ms)); }

  // Straight to the sequencer. Returns what it sends at once, wherever that goes.
  struct Sent {
    Address from;
    Address to;
    Bytes bytes;
  };
  std::vector<Sent> inject(ByteView bytes, const Address& from, Duration waited = {});
  void send(const Address& from, const Datagram& datagram);

  SequencerCounters counters();
  std::vector<Commit> stored_log(Host& host);

  Time now = start_time;
  Random random;
  Faults faults;
  std::function<bool(const Sent&)> blocked;
  Venue venue;
  Host sequencer{*this, 10};
  Host voter{*this, 20};
  std::deque<Trader> traders;

 private:
  void deliver(const Sent& sent);
  void drive(Host& host);

  std::multimap<Time, Sent> in_flight_;
  std::vector<Sent>* tap_ = nullptr;
  std::map<std::pair<AccountId, GroupId>, u64> nonces_;
  u32 accounts_ = 0;
};

inline Message buy(u32 id, u32 price, u32 lots, TimeInForce tif = {}) {
  return Message::new_order(World::book, {id}, OrderFlags::of(Side::buy, tif), {price}, {lots});
}

inline Message sell(u32 id, u32 price, u32 lots, TimeInForce tif = {}) {
  return Message::new_order(World::book, {id}, OrderFlags::of(Side::sell, tif), {price}, {lots});
}

// Such as "opened; ack 1 100 5; out 1 100 5 cancel".
std::string describe(const std::map<RecordSeq, Record>& records);

}  // namespace sunbook::test
