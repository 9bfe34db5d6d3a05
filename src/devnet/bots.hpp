#pragma once

#include <deque>
#include <map>

#include "core/random.hpp"
#include "devnet/latency.hpp"
#include "devnet/wallet.hpp"

namespace sunbook {

// What the bots have seen, as clients.
struct BotFigures {
  u64 messages{};
  u64 trades{};
  Latency executed;  // from sending an order to its first answer
  Latency final;     // and to that answer's being final
};

// Market makers who quote around a wandering price on the demo book, and takers who trade with them.
class Bots {
 public:
  Bots(const DevnetLayout& layout, NodeClient& venue);

  // Gives a session to each bot that has none, or whose own has ended.
  void renew(const DevnetLayout& layout, NodeClient& venue);
  void trade_until(Time end);
  BotFigures& figures() { return figures_; }

 private:
  struct Bot final : Listener {
    explicit Bot(BotFigures& shared) : figures(shared) {}
    void on_executed(RecordSeq number, const Record& record) override;
    void on_final(RecordSeq number, const Record& record) override;

    struct Sent {
      Time at;
      bool answered = false;
    };

    BotFigures& figures;
    const Session* session = nullptr;
    OrderId last_id;
    std::map<OrderId, Sent> unfinal;
    std::map<OrderId, std::pair<Side, Ticks>> quotes;
  };

  void act();
  void quote(Bot& maker);
  void take(Bot& taker);
  void place(Bot& bot, OrderFlags flags, u32 price, u32 lots);

  BotFigures figures_;
  std::deque<Bot> bots_;
  Connection connection_;
  BookId book_;
  Random random_{random_u64()};
  u32 fair_price_;
  Time next_action_;
};

}  // namespace sunbook
