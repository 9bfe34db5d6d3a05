#pragma once

#include "committee/tribunal.hpp"
#include "replica/tip.hpp"
#include "replication/chain_fetcher.hpp"

namespace sunbook {

// Makes and checks what a chain's consensus block has beyond a venue's: items, exclusions and amendments.
class Annexer {
 public:
  // A block with a wrong list, which convicts any member who votes for it.
  struct Suspect {
    u64 round;
    chain::WrongExclusion proof;
  };

  Annexer(const PeerContext& context, ChainFetcher& fetcher)
      : context_(context), tribunal_(*context.tribunal), fetcher_(fetcher) {}

  [[nodiscard]] bool has_work(const Tip& parent, const Pending& pending) const;
  // False while the exclusions of its ranges cannot be told. `saved` has the blocks of those that reports
  // vouch for.
  bool fill(const Tip& parent, const Pending& pending, ConsensusBlock& block,
            const std::map<GroupId, Chain>& saved, Time now);
  Verdict check(const Tip& parent, const Pending& pending, const ConsensusBlock& block, const Chain& blocks,
                Time now);

  [[nodiscard]] bool is_blind_to(const Tip& parent, GroupId group) const {
    return tribunal_.is_blind_to(parent.seats(context_.venue)[group.value]);
  }
  [[nodiscard]] const std::optional<Suspect>& suspect() const { return suspect_; }

 private:
  Verdict check_exclusions(const Tip& parent, const ConsensusBlock& block, const Chain& blocks);

  const PeerContext& context_;
  chain::Tribunal& tribunal_;
  ChainFetcher& fetcher_;
  std::optional<Suspect> suspect_;
};

chain::Tribunal::Setting setting_after(const Venue& venue, const Tip& parent, GroupId group);

}  // namespace sunbook
