#pragma once

#include <deque>

#include "devnet/devnet.hpp"
#include "devnet/latency.hpp"
#include "workload.hpp"

namespace sunbook::bench {

// Plays a workload on a devnet's test book, through the client library, over and over.
class TradingFloor {
 public:
  TradingFloor(Devnet& devnet, const Workload& workload);

  // Fills the book, and returns once that is final.
  void set_up();
  // As fast as it becomes final.
  void flood(Duration span, const std::function<void()>& meanwhile = {});
  // Open loop: each packet has its time, and its delay until the final mark counts from then.
  void pace(u64 messages_per_second, Duration span, Latency& finality);
  // Sends two orders that trade with each other, and returns when the first fill is executed.
  void trade_once();
  void idle(Duration span);
  void settle();

  [[nodiscard]] u64 final_messages() const { return submitted_ - unfinal_; }
  [[nodiscard]] u64 voided() const { return voided_; }
  Tally tally;

 private:
  struct Trader final : Listener {
    explicit Trader(TradingFloor& owner) : floor(owner) {}
    void on_executed(RecordSeq number, const Record& record) override;
    void on_final(RecordSeq number, const Record& record) override;
    void on_voided(RecordSeq /*first*/) override { ++floor.voided_; }

    TradingFloor& floor;
    const Session* session = nullptr;
    std::deque<std::pair<Time, u32>> packets;  // not final yet: when each was due, and its messages
    size_t unfinal = 0;
    bool news = false;
  };

  void submit(SessionId session, std::span<const Message> messages, Time due);
  void submit_next(Time due);
  void poll(Duration most, Latency* finality = nullptr);

  const Workload& workload_;
  BookId book_;
  Connection connection_;
  std::deque<Trader> traders_;
  std::vector<Trader*> with_news_;
  size_t next_ = 0;  // in the set-up, and then in the timed flow
  u64 submitted_ = 0;
  u64 unfinal_ = 0;
  u64 voided_ = 0;
  OrderId probe_{~u32{0}};
  bool probe_filled_ = false;
  Time last_progress_;
};

}  // namespace sunbook::bench
