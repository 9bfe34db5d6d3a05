#pragma once

#include <set>
#include "chain/verdict.hpp"
#include "committee/judge.hpp"
#include "committee/mempool.hpp"
#include "protocol/peer.hpp"

namespace sunbook::chain {

// All that a chain's voter needs to vote beyond what any voter does. It outlasts epochs, on the thread that
// votes.
class Tribunal {
 public:
  // Where some blocks belong.
  struct Setting {
    Epoch epoch;
    Time began;
    Seat sequencer;
    Height parent;  // unless they are proposed in a window
    bool in_window{};
  };

  Tribunal(const Venue& venue, NodeId self)
      : mempool(venue), venue_(venue), seat_(venue.node(self).seat), judge_(venue) {}

  void brief(Briefing briefing);
  // For each final commit of the log.
  void follow(const ConsensusBlock& block, Time time, Time now);
  // True while there is more to do at once.
  bool keep_warm(Epoch epoch, Duration elapsed) {
    return judge_.keep_warm(epoch, interval_at(elapsed, chain_length(venue_.genesis())));
  }

  // Its operator sequences, so it has no key.
  [[nodiscard]] bool is_blind_to(Seat sequencer) const { return sequencer == seat_; }
  [[nodiscard]] bool holds_keys(Epoch epoch) const;
  [[nodiscard]] bool has_reached(const Setting& setting) const {
    return setting.in_window ? sealed_ && epoch_ < setting.epoch : height_ >= setting.parent;
  }
  // Adds those of one group's blocks to an ascending list. False if it cannot tell yet.
  bool add_exclusions(std::span<const BlockPtr> blocks, const Setting& setting,
                      std::vector<Exclusion>& exclusions);
  // Notes when the data node had those of the copies that are in the sample.
  void time(NodeId data_node, const Copies& copies, const KeyId& key);

  [[nodiscard]] const Rota& rota() const { return rota_; }
  // Those that follow the one with that nonce, as far as the replay has come.
  [[nodiscard]] std::vector<Transaction> amendments_after(u64 nonce) const;

  // The first of each kind against a node in an epoch is kept.
  void charge(NodeId node, Epoch epoch, Evidence evidence);
  // Headers are held unchecked, and a false pair must not take the place of a true one.
  template <Offence Kind>
  void charge_if_signed(const HeaderPair<Kind>& pair) {
    if (!has_charged(pair.sequencer, pair.first.header.epoch, Kind) && is_signed(venue_, pair))
      charge(pair.sequencer, pair.first.header.epoch, pair);
  }
  [[nodiscard]] bool has_charged(NodeId node, Epoch epoch, Offence offence) const {
    return charged_.contains({epoch, node, offence});
  }
  Findings take_findings() { return std::exchange(findings_, {}); }

  Mempool mempool;

 private:
  const Venue& venue_;
  Seat seat_;
  Judge judge_;
  Height height_;
  Epoch epoch_;
  bool sealed_ = false;
  u64 sample_ = 1;
  Rota rota_;
  std::vector<Transaction> amendments_;
  std::map<std::tuple<Epoch, GroupId, BlockHeight, Seat, Hash>, std::vector<Exclusion>> verdicts_;
  std::set<std::tuple<Epoch, NodeId, Offence>> charged_;
  Findings findings_;
};

// For a block whose list differs from `own` about some packet of `blocks`. It still lacks its ballot.
std::optional<WrongExclusion> draft_wrong_exclusion(const Venue& venue, const ConsensusBlock& block,
                                                    const Chain& blocks, std::span<const Exclusion> own);

}  // namespace sunbook::chain
