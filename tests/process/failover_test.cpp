// What a client of the SDK sees while nodes fail.
#include <atomic>
#include <thread>

#include "process/cluster.hpp"
#include "runtime/clock.hpp"

namespace sunbook::test {
namespace {

// Trades on a thread of its own, from its making until `finish`.
class Trader final : private Listener {
 public:
  explicit Trader(Devnet& devnet) : connection_(devnet.venue()) {
    NodeClient& venue = devnet.venue();
    DevnetWallet wallet(devnet.layout(), venue);
    const auto owners = wallet.accounts(std::array<std::string, 1>{"alice"});
    const auto traders = wallet.traders(owners, test_funding(venue), "test", {.disconnect_ms = 0});
    book_ = venue.find_book(test_book).value();
    session_ = &connection_.attach(traders.front().session, *this);
    thread_ = std::jthread([this](const std::stop_token& stop) {
      while (!stop.stop_requested()) step();
    });
  }

  void finish() {
    thread_ = {};
    eventually([&] {
      for (int i = 0; i < 100; ++i) connection_.poll();
      return session_->settled();
    });
    EXPECT_TRUE(executed_.empty());
    EXPECT_EQ(finals, submitted_);
    EXPECT_EQ(surprises_, 0U);
  }

  std::atomic<u64> executions;
  std::atomic<u64> finals;
  std::atomic<u64> voidings;

 private:
  // Each message has one record, and one that was applied twice or not at all would cause a reject.
  void step() {
    const OrderId id{submitted_ / 2 + 1};
    const Message message = submitted_ % 2 == 0
                                ? Message::new_order(book_, id, OrderFlags::of(Side::buy), {100}, {1})
                                : Message::cancel(id);
    if (connection_.submit(session_->id(), message)) ++submitted_;
    connection_.poll();
    sleep_for(micros(300));
  }

  void on_executed(RecordSeq number, const Record& record) override {
    executed_[number] = record;
    ++executions;
  }
  void on_final(RecordSeq number, const Record& record) override {
    const auto early = executed_.extract(number);
    if (early.empty() || early.mapped() != record || record.kind == RecordKind::reject) ++surprises_;
    ++finals;
  }
  void on_voided(RecordSeq first) override {
    executed_.erase(executed_.lower_bound(first), executed_.end());
    ++voidings;
  }
  void on_lost(RecordSeq /*first*/, RecordSeq /*next*/) override { ++surprises_; }

  Connection connection_;
  const Session* session_ = nullptr;
  BookId book_;
  u32 submitted_ = 0;
  u64 surprises_ = 0;
  std::map<RecordSeq, Record> executed_;
  std::jthread thread_;
};

class Failovers : public Cluster {
 protected:
  void await_new_trades(const Trader& trader) {
    const u64 executed = trader.executions;
    await("final records", [&] { return trader.finals > executed + 50; });
  }
};

TEST_F(Failovers, AKilledSequencerVoidsNothing) {
  start();
  Trader trader(*running);
  const NodeId voter = voters().front();
  const u32 kills = wanted("SUNBOOK_KILLS", 5);
  for (u32 done = 0; done < kills; ++done) {
    await_new_trades(trader);
    const NodeId victim = sequencer();
    const u64 tenure = figure(victim, "tenure");
    kill_nodes({victim});
    // Every other time the victim is back soon enough to compete for the next tenure.
    if (done % 2 == 1) restart(victim);
    await("a new tenure", [&] { return figure(voter, "tenure") > tenure; });
    await_new_trades(trader);
    if (done % 2 == 0) restart(victim);
    await_ready();
    ASSERT_EQ(trader.voidings, 0U) << "at kill " << done + 1;
  }
  trader.finish();
  EXPECT_EQ(trader.voidings, 0U);
  await_one_root();
}

TEST_F(Failovers, WithoutAQuorumTheVenueHaltsAndWithOneItResumes) {
  start();
  Trader trader(*running);
  await_new_trades(trader);
  const std::vector<NodeId> all = voters();
  const auto halts = [&] {
    return figure(nodes().front(), "gate_halts") + figure(nodes().back(), "gate_halts");
  };
  const u64 earlier = halts();
  kill_nodes({all[0], all[1]});
  await("the gate", [&] { return halts() > earlier; });

  // Counting the client's refused tries lets time pass, at whatever speed the machine has.
  const auto await_refusals = [&] {
    const auto refusals = [&] {
      return metric(config(nodes().front()).http, "sunbook_busy_total") +
             metric(config(nodes().back()).http, "sunbook_busy_total");
    };
    for (int round = 0; round < 5; ++round) {
      const u64 before = refusals();
      await("a refusal", [&] { return refusals() > before; });
    }
  };
  const auto progress = [&] {
    return std::array{figure(all[2], "final_height"), figure(all[3], "final_height"),
                      trader.executions.load(), trader.finals.load()};
  };
  await_refusals();
  const auto halted = progress();
  await_refusals();
  EXPECT_EQ(progress(), halted);

  restart(all[0]);
  await_new_trades(trader);
  trader.finish();
  restart(all[1]);
  await_one_root();
}

}  // namespace
}  // namespace sunbook::test
