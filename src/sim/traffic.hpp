#pragma once

#include "sim/bank.hpp"
#include "sim/inspector.hpp"

namespace sunbook::sim {

// The next message of one of many traders who all send at once. `id` is the last that it has used.
using Crowd = Message(Random& random, OrderId& id);

// What the venue's users do: an admin who sets it up and goes on adding accounts, and traders.
class Traffic {
 public:
  Traffic(World& world, Inspector& inspector) : world_(world), inspector_(inspector) {}

  // Returns once the traders are attached. They come group by group.
  void open_for_business();
  // Bursts come about `pace` apart, until `stop` or the next call.
  void start(Duration pace);
  void change_pace(Duration pace) {
    if (trading_) start(pace);
  }
  void stop() { trading_ = false; }
  // Until all that was sent is final, and known to whoever it concerns.
  void settle(std::optional<GroupId> only = {});

  // Returns once it is final.
  Outcome transact(const Action& action);

  Crowd* crowd = nullptr;   // in place of the usual mix
  u32 band = default_band;  // of the book, when it is made

  [[nodiscard]] Bank& bank() { return bank_; }

 private:
  Transaction order(AccountId signer, const Action& action, GroupId group = first_group);
  void open_group(GroupId group);
  Transaction add_account();
  void repost();
  void await_transactions();
  void burst(Duration pace);
  void stampede();
  Message next_message();

  World& world_;
  Inspector& inspector_;
  Bank bank_{world_, inspector_};  // for a chain
  Alarm poster_{world_.scheduler, [this] { repost(); }};
  std::vector<Transaction> pending_;
  u32 accounts_ = 0;
  bool trading_ = false;
  u64 run_ = 0;
  std::vector<OrderId> ids_;  // by trader
};

}  // namespace sunbook::sim
