#pragma once

#include "sim/mischief.hpp"
#include "sim/traffic.hpp"
#include "sim/traitor.hpp"

namespace sunbook::sim {

class Director;

// A venue opens, trades while faults are drawn from a list, heals, and must then settle every order. Each
// seed also draws the timing profile, the storage limits, the engines, and the nodes besides the voters.
struct Scenario {
  enum class Promise : u8 {
    none,
    nothing_voided,  // every response that was sent stands
    undisturbed,     // the same, with no failover and no halt
  };

  std::string_view name;
  std::string_view about;
  std::vector<Fault> faults;
  std::vector<Treason> treasons;                 // one is drawn
  std::vector<u32> voters{4, 4, 4, 1, 2, 5, 7};  // likewise; with a lying voter, only from 4 up
  bool bare_quorum = false;  // a voter is dead from the start, and not only after the faults
  bool snapshots = false;    // the run is long enough for them, and the log is pruned
  bool lazy_log = false;     // the run is short and busy, and ends in a blackout before any log is synced
  Promise promise = Promise::none;

  // For a scenario about handoffs, which is played in place of the faults. A seed picks the first home.
  void (*plot)(Director&) = nullptr;
  void (*adjust)(Shape&) = nullptr;
  // For a scenario about lanes.
  Crowd* crowd = nullptr;
  bool chain = false;  // its plot is played in one home, unless `adjust` says otherwise

  // A scenario about Sumeragi has its own engine, and plays its plot in one home without a handoff.
  std::optional<Protocol> protocol;
  Protocol runs_up_to = Protocol::npos;  // any other makes no sense under the engines after this one

  [[nodiscard]] bool runs_under(Protocol engine) const { return protocol || engine <= runs_up_to; }
};

std::vector<Scenario> replication_scenarios();
std::vector<Scenario> handoff_scenarios();
std::vector<Scenario> lane_scenarios();
std::vector<Scenario> data_scenarios();
std::vector<Scenario> group_scenarios();
std::vector<Scenario> chain_scenarios();
std::vector<Scenario> sumeragi_scenarios();
// All of those.
const std::vector<Scenario>& scenarios();

// What happened in a run that passed.
struct RunFigures {
  u64 events{};
  u64 messages{};
  u64 commits{};
  u64 failovers{};
  u64 voided{};  // records
  u64 gate_halts{};
  u64 snapshots_installed{};
  u64 convictions{};
  u64 handoffs{};
  u64 forced_seals{};
  u64 forced_openings{};
  u64 queued{};  // packets
  u64 lane_waits{};
  u64 full_rounds{};
  u64 recalled{};
  u64 overtaken{};
  u64 busy{};
  u64 references{};
  u64 fallbacks{};
  u64 exclusions{};
  u64 slashings{};
  u64 forced_packets{};
  u64 flagged{};       // sequencers, for front-running
  u64 view_changes{};  // these four are Sumeragi's
  u64 redundant_sends{};
  u64 payloads_fetched{};
  u64 evidence{};
};

struct RunResult {
  std::string violation;  // empty if it passed
  u64 trace{};            // a hash of every datagram and its time
  RunFigures figures;
};

struct Staging {
  Protocol protocol{};  // for a scenario that has none of its own
  u32 voters = 0;       // for one that has, in place of those that the seed draws
};

// `narrator` is told of each fault as it happens, and of each node's state at a failure.
RunResult run_scenario(const Scenario& scenario, u64 seed, const Staging& staging = {},
                       const Mischief::Narrator& narrator = {});

}  // namespace sunbook::sim
