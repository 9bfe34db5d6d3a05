#pragma once

#include "sim/keys.hpp"
#include "sim/trader.hpp"

namespace sunbook::sim {

// What a simulated venue is made of.
struct Shape {
  u32 voters = 4;
  u32 standbys = 1;
  u32 observers = 0;
  Limits limits{.orders = 512,
                .orders_per_account = 512,
                .accounts = 64,
                .sessions = 16,
                .assets = 4,
                .books = 2,
                .messages_per_second = 1'000'000,
                .history_records = 16'384};
  Timing timing;
  StorageConfig storage{
      .segment_bytes = 32'768, .snapshot_bytes = 16'384, .journal_bytes = 65'536, .page_bytes = 512};
  const SignatureScheme* scheme = &cheap_signatures();
  Time start = start_time;

  // Not taken from the roster, whose quorum is among the things under test.
  [[nodiscard]] u32 faults() const { return (voters - 1) / 3; }
};

// A whole venue and its clients in one thread, on a virtual clock, network and disks. The nodes come in this
// order: the sequencer, the voters, the standbys, the observers. None is started yet.
class World : public Ground {
 public:
  World(u64 seed, const Shape& world_shape);

  // Another machine with the same key, address and disk content.
  Host& add_twin(const Host& original);
  // Throws Violation, saying `what` did not happen, if that takes more than a virtual minute.
  void run_until(std::string_view what, const std::function<bool()>& done);

  // Each call takes the signer's next nonce.
  Transaction next_transaction(AccountId signer, const Action& action);
  // The answer comes later, or never if the node stops.
  static void post(Host& host, const std::vector<Transaction>& transactions, HttpReply reply);
  // For a session whose key is the public half of `secret`.
  [[nodiscard]] SessionSetup session_setup(SessionId id, const Secret& secret) const;

  [[nodiscard]] std::vector<Host*> hosts_where(const std::function<bool(const Host&)>& test);
  [[nodiscard]] std::vector<Host*> voters();
  // The one that leads the latest tenure. Null if none does.
  [[nodiscard]] Host* sequencer();

  const Shape shape;
  const Venue venue;
  std::deque<Host> hosts;
  std::deque<Trader> traders;

 private:
  std::map<std::pair<AccountId, GroupId>, u64> nonces_;
};

}  // namespace sunbook::sim
