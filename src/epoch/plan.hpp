// What the final log has settled about epochs, crews and nodes.
#pragma once

#include "protocol/transaction.hpp"
#include "stake/electorate.hpp"
#include "stake/pacing.hpp"

namespace sunbook {

inline constexpr size_t max_epoch_configs = 256;  // that wait for their epochs

struct Plan {
  // A final Go.
  struct Departure {
    Move move;
    Hash anchor{};  // its digest, on which the next epoch builds
    u64 round{};
  };

  std::optional<Crew> crew;             // this epoch's
  u64 first_round{};                    // all of this epoch's rounds are above it
  Time began;                           // its boundary; 0 in the first
  u32 version = 1;                      // of the engine, as last configured up to this epoch
  u32 leap_seconds{};                   // before this epoch
  std::vector<Crew> crews;              // the last of each home that has had another than the genesis's
  std::vector<ConfigureEpoch> configs;  // of later epochs, ascending
  std::vector<Enrolment> enrolled;
  std::vector<u64> journals;  // by node, from its last Ready in a Go
  std::optional<Departure> go;
  Protocol protocol{};  // as last configured up to this epoch
  stake::ElectoratePtr electorate = stake::no_electorate();
  stake::Pacing pacing;

  static Plan first(const Genesis& genesis);
};

// How long before a boundary each step is taken, in log time. They shrink with a test venue's short epochs,
// but stay above a crossing of the WAN and the gate.
struct Leads {
  Duration config;    // the last moment to configure the next epoch
  Duration prepare;   // the next crew begins to say that it is ready
  Duration go;        // the first moment for a Go
  Duration deadline;  // and the last
  Duration fresh;     // how old a Ready may be
  Duration ready_period;
  Duration hold;      // between two attempts
  Duration reassign;  // after the boundary, before which no voter lets itself be fenced

  static Leads of(const Genesis& genesis);
};

// Reads a plan, as of the epoch that it belongs to.
class Schedule {
 public:
  Schedule(const Genesis& genesis, const Plan& plan, Epoch epoch)
      : genesis_(genesis), plan_(plan), epoch_(epoch), leads_(Leads::of(genesis)) {}

  [[nodiscard]] const Leads& leads() const { return leads_; }
  [[nodiscard]] Crew crew() const { return plan_.crew ? *plan_.crew : last_crew({}); }
  [[nodiscard]] Protocol protocol() const { return plan_.crew ? plan_.crew->protocol : plan_.protocol; }
  // The one that the home would run that later epoch with, before any election.
  [[nodiscard]] Crew crew_for(Epoch epoch, HomeId home) const;
  // The one that it had when it last held the book, or would have had.
  [[nodiscard]] Crew last_crew(HomeId home) const;

  // Under NPoS, with the winners of its home's election for voters. If there are none, each voter has one
  // vote.
  [[nodiscard]] Crew elected(Crew crew) const;
  // For a reassignment, which no Ready goes before, and which so brings in nothing new.
  [[nodiscard]] Crew fallback_crew(HomeId home) const;
  // It is in the genesis, or has been ready for a handoff. On a chain all are, or one operator could hold
  // every handoff.
  [[nodiscard]] bool is_proven(NodeId node) const {
    return genesis_.chain || node.value < genesis_.nodes.size() ||
           (node.value < plan_.journals.size() && plan_.journals[node.value] != 0);
  }

  [[nodiscard]] Time began() const { return std::max(plan_.began, genesis_.time); }
  // Of a later epoch.
  [[nodiscard]] HomeId home_of(Epoch epoch) const;
  // Of a later epoch, if nothing holds it up.
  [[nodiscard]] Time start_of(Epoch epoch) const;
  // The final one, or else the first for which a Go could still come at that log time.
  [[nodiscard]] Move next_move(Time time) const;
  // Whether an earlier attempt has passed without a Go.
  [[nodiscard]] bool is_late(const Move& move) const;
  // TAI less the leap seconds that the log has announced, so that `date_of` gives the UTC date.
  [[nodiscard]] Duration leap_at(Time time) const;

  // The plan of the epoch that the move begins.
  [[nodiscard]] Plan after(const Move& move, u64 first_round) const;

 private:
  [[nodiscard]] const ConfigureEpoch* config_of(Epoch epoch) const;
  [[nodiscard]] Epoch first_unskipped(Epoch epoch) const;

  const Genesis& genesis_;
  const Plan& plan_;
  Epoch epoch_;
  Leads leads_;
};

// For a venue-wide transaction that is final at that log time. Nothing for one that is not the schedule's.
std::optional<Outcome> amend(Plan& plan, const Venue& venue, const stake::Place& place, const Action& action);

}  // namespace sunbook
