#pragma once

#include <atomic>
#include <thread>

#include "devnet/devnet.hpp"

namespace sunbook::test {

// On a thread of its own, a buyer rests single lots at one price, and a seller takes them half as fast. So
// the queue grows through every epoch, and its fills show whether anything changed its order.
class QueueLoad {
 public:
  explicit QueueLoad(Devnet& devnet);

  // Sells into what is left, and expects that each order had one fate, and that fills kept the queue's order.
  void finish();

  // Of the buyer's orders, those that are final and have rested.
  [[nodiscard]] u64 rested() const { return buyer_.rested; }
  // Messages that a window has answered.
  [[nodiscard]] u64 queued() const { return buyer_.queued; }

 private:
  struct Trader final : Listener {
    void on_final(RecordSeq number, const Record& record) override;
    void on_queued(const Record& /*answer*/) override { ++queued; }
    void on_lost(RecordSeq /*first*/, RecordSeq /*next*/) override { lost = true; }

    const Session* session = nullptr;
    u32 sent = 0;
    std::vector<Record> records;
    std::atomic<u64> rested;
    std::atomic<u64> queued;
    bool lost = false;
  };

  void order(Trader& trader, Side side, u32 lots);
  void settle();

  Trader buyer_;
  Trader seller_;
  Connection connection_;
  BookId book_;
  std::jthread thread_;
};

}  // namespace sunbook::test
