// The small venue from which every input starts, and the rules that must hold in it afterwards.
#pragma once

#include "chain.hpp"

namespace sunbook::test {

// After the last entry of the world's log.
inline constexpr Time fuzz_time = start_time + seconds(1);

inline Secret session_secret(SessionId session) { return hash({encode(session)}); }

// Two funded accounts, each with a session and resting orders in one book. Its tables fill quickly,
// and its second tenure has no block yet.
struct World {
  World();

  Venue venue;
  std::array<SessionKeys, 3> keys{};  // by session
  Replica replica;
  Bytes snapshot;

  // Valid next steps.
  std::vector<Bytes> requests;
  std::vector<Transaction> transactions;
  Bytes entries;
  Commit commit;
};

const World& world();

// An engine that starts with a copy of a state.
class Fork final : private EventSink {
 public:
  explicit Fork(const EngineState& state = world().replica.of(first_group).state());

  Engine engine;

 private:
  void consume(std::span<const Event> /*events*/, bool /*more*/) override {}
};

Bytes rows_of(const EngineState& state);
// Every asset's balances add up to its supply.
void check_money(const EngineState& state);
// The money is right, and a restart from the state's rows would give the same rows and root.
void check_state(EngineState& state, StateRoot& followed_root);

}  // namespace sunbook::test
