#pragma once

#include <deque>

#include "devnet/devnet.hpp"
#include "devnet/latency.hpp"
#include "workload.hpp"

namespace sunbook::bench {

// Plays a workload on a devnet's test book, through the client library, over and over.
class TradingFloor {
 public:
  // A handoff, as the clients saw it.
  struct Opening {
    Epoch after;
    Time boundary;
    bool held{};
    Time answered = never;  // the new epoch's first record
  };

  TradingFloor(Devnet& devnet, const Workload& workload);

  // Adds orders that the workload never reaches or cancels.
  void rest_far_away(u32 orders);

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
  [[nodiscard]] u64 queued() const { return queued_; }
  [[nodiscard]] Epoch epoch() const { return traders_.front().session->epoch(); }
  [[nodiscard]] const std::map<Epoch, Opening>& openings() const { return openings_; }
  Tally tally;

 private:
  struct Trader final : Listener {
    explicit Trader(TradingFloor& owner) : floor(owner) {}
    void on_executed(RecordSeq number, const Record& record) override;
    void on_final(RecordSeq number, const Record& record) override;
    void on_voided(RecordSeq /*first*/) override { ++floor.voided_; }
    void on_queued(const Record& /*answer*/) override { ++floor.queued_; }
    void on_notice(const Notice& notice) override;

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
  u64 queued_ = 0;
  std::map<Epoch, Opening> openings_;
  Epoch answering_;
  OrderId probe_{~u32{0}};
  bool probe_filled_ = false;
  Time last_progress_;
};

}  // namespace sunbook::bench
