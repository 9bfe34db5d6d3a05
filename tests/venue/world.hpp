// A simulated venue that is open for business, with calls that wait for their answers.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "sim/wire.hpp"
#include "sim/world.hpp"
#include "support/venue.hpp"

namespace sunbook::test {

using sim::Host;
using sim::Packet;
using sim::Shape;
using sim::Trader;

class World : public sim::World {
 public:
  static constexpr BookId book{1};

  // A sequencer and one voter, unless `adjust` adds more, and one book, whose fees go to the first account.
  explicit World(const std::function<void(Shape&)>& adjust = {});

  [[nodiscard]] Time now() const { return scheduler.now(); }
  void run_for(Duration span) { scheduler.run_for(span); }
  // Until all that the traders have sent, and all that it caused, is final and known to them.
  void settle();

  HttpResponse http(Host& host, const HttpRequest& request);
  nlohmann::json get(Host& host, const std::string& target);
  nlohmann::json submit(Host& host, const std::vector<Transaction>& transactions);
  Outcome transact(AccountId signer, const Action& action);

  AccountId add_account();
  SessionSetup open_session(AccountId account, u32 disconnect_ms = 0, u32 rate = 0);
  Trader& attach(const SessionSetup& setup);
  Trader& add_trader(u32 disconnect_ms = 0) { return attach(open_session(add_account(), disconnect_ms)); }

  // Straight to the primary. Returns what it sends at once, wherever that goes.
  std::vector<Packet> inject(ByteView bytes, const Address& from, Duration waited = {});

  // Whether it is one node's message to another, of one of these kinds.
  template <class... Kinds>
  [[nodiscard]] bool carries(const Packet& packet) const {
    if (packet.sender >= hosts.size()) return false;
    const auto message = sim::peer_message(hosts[packet.sender], packet);
    return message && (std::holds_alternative<Kinds>(*message) || ...);
  }
  // Until `network.blocks` is cleared.
  template <class... Kinds>
  void lose() {
    network.blocks = [this](const Packet& packet) { return carries<Kinds...>(packet); };
  }

  [[nodiscard]] SequencerCounters counters() const { return primary.node->trade().counters(); }
  std::vector<Commit> stored_log(Host& host) const;

  Host& primary = hosts[0];  // the first tenure's sequencer
  Host& voter = hosts[1];

 private:
  u32 accounts_ = 0;
};

inline void restart(Host& host) {
  host.cut_power();
  host.start();
}

inline Message buy(u32 id, u32 price, u32 lots, TimeInForce tif = {}) {
  return Message::new_order(World::book, {id}, OrderFlags::of(Side::buy, tif), {price}, {lots});
}

inline Message sell(u32 id, u32 price, u32 lots, TimeInForce tif = {}) {
  return Message::new_order(World::book, {id}, OrderFlags::of(Side::sell, tif), {price}, {lots});
}

// With the first endpoint, in the setup's epoch.
inline SessionKeys first_keys(const SessionSetup& setup) {
  return Route(setup.secret, setup.epoch, setup.endpoints).contacts().front().keys;
}

// Such as "opened; ack 1 100 5; out 1 100 5 cancel".
std::string describe(const std::map<RecordSeq, Record>& records);

}  // namespace sunbook::test
