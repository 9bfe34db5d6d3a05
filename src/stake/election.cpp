#include "stake/election.hpp"

#include <map>

namespace sunbook::stake {

u64 own_bond_of(const Electorate& electorate, const Candidate& candidate) {
  u64 sum = 0;
  for (const Backing& one : electorate.backings) {
    if (one.voter == candidate.voter && one.staker == candidate.owner && one.left == Time{})
      sum += one.amount;
  }
  return sum;
}

// A large nomination is cut down and does not disqualify, or anyone could unseat a rival with one.
u64 standing_of(const Electorate& electorate, const Candidate& candidate) {
  const u64 own = own_bond_of(electorate, candidate);
  std::vector<u64> nominations;
  for (const Backing& one : electorate.backings) {
    if (one.voter == candidate.voter && one.staker != candidate.owner && one.left == Time{})
      nominations.push_back(one.amount);
  }
  const auto whole = [&](u64 cap) {
    return std::ranges::fold_left(nominations, own,
                                  [&](u64 sum, u64 amount) { return sum + std::min(amount, cap); });
  };
  const auto caps = std::views::iota(u64{1}, most_stake + 1);
  const auto too_high = std::ranges::partition_point(
      caps, [&](u64 cap) { return cap * 100 <= whole(cap) * electorate.parameters.nominator_pct; });
  return whole(static_cast<u64>(too_high - caps.begin()));
}

Election elect(const Electorate& electorate, HomeId home, Time time) {
  const SumeragiParameters& parameters = electorate.parameters;
  std::vector<std::pair<u64, const Candidate*>> field;
  for (const Candidate& one : electorate.candidates) {
    if (one.home == home && one.barred == 0 && own_bond_of(electorate, one) >= parameters.min_self_bond)
      field.emplace_back(standing_of(electorate, one), &one);
  }
  std::ranges::sort(field, {}, [](const auto& one) { return std::pair(~one.first, one.second->voter); });

  const u64 seats = std::min<u64>(parameters.max_validators, field.size());
  const u64 most_of_one = std::max<u64>(1, seats * parameters.entity_pct / 100);
  Election made{.taken = time};
  std::map<u16, u64> won;  // by owner
  for (const auto& [stake, candidate] : field) {
    // A few more are seated if they are nearly level with the last, so that a hair's breadth unseats nobody.
    if (made.winners.size() >= seats &&
        (made.winners.size() * 100 >= seats * (100 + parameters.seat_band_pct) ||
         stake * 100 < made.winners[seats - 1].stake * (100 - parameters.seat_band_pct)))
      break;
    if (++won[candidate->owner] <= most_of_one)
      made.winners.push_back({.voter = candidate->voter, .stake = stake});
  }
  if (made.winners.size() < electorate.homes[home.value].least) made.winners.clear();
  std::ranges::sort(made.winners, {}, &Election::Winner::voter);
  return made;
}

}  // namespace sunbook::stake
