#pragma once

#include <deque>
#include "committee/briefing.hpp"
#include "replica/machine.hpp"

namespace sunbook::chain {

// Measures how each sequencer treats orders. It proves nothing, and is not part of the state: a voter that
// restarts reports only what it has seen since.
class FairnessMeter {
 public:
  void add(std::span<const DataStamp> stamps);
  // For each block of that commit, once it has run.
  void see(const ConsensusBlock& decided, const Block& block, std::span<const HoldRow> trades,
           const Machine& machine);

  [[nodiscard]] std::vector<KeyId> measured() const { return {std::from_range, tallies_ | std::views::keys}; }
  // `earlier` are the same voter's reports of that home's last epochs.
  [[nodiscard]] Fairness report(const KeyId& of, std::span<const Fairness> earlier) const;
  void forget(const KeyId& of) { tallies_.erase(of); }

 private:
  struct Sample {
    SessionKey session;
    bool crosses{};
    std::int64_t delay{};  // of the sequencer's stamp after the data node's
  };
  struct Cross {
    std::tuple<GroupId, BookId, bool, Ticks> level;
    AccountId account;
    Time timed;
  };
  struct Markouts {
    u64 fills{};
    double weighted{};  // ticks times notional
    double notional{};
  };
  struct Tally {
    Fairness figures;
    std::vector<Sample> samples;
    u64 sampled{};
    std::deque<Cross> crosses;  // the last few that were timed
    std::map<SessionKey, Markouts> markouts;
  };

  void time_packet(Tally& tally, GroupId group, Time stamp, const RequestHeader& header,
                   std::span<const HoldRow> trades);
  void mark_out(Tally& tally, const Block& block, std::span<const HoldRow> trades, const Machine& machine);

  std::map<KeyId, Tally> tallies_;
  std::map<std::pair<SessionKey, PacketSeq>, Time> stamps_;
  std::deque<std::pair<SessionKey, PacketSeq>> stamp_order_;
  std::map<SessionKey, Time> excluded_;  // lately
  std::map<GroupId, std::deque<HoldRow>> unmarked_;
};

}  // namespace sunbook::chain
