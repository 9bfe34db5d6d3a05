#include "stake/filings.hpp"

namespace sunbook::stake {

namespace {

// These bound the backings and the cases, whatever anyone signs.
constexpr size_t most_backings_of_one = 16;
constexpr size_t most_cases_of_one = 8;

u16 number_of(const Electorate& electorate, const Staker* staker) {
  return static_cast<u16>(staker - electorate.stakers.data());
}

auto bonded(auto& electorate, u16 staker, NodeId voter) {
  return std::ranges::find_if(electorate.backings, [&](const Backing& one) {
    return one.staker == staker && one.voter == voter && one.left == Time{};
  });
}

Reason screen_one(const Electorate& electorate, const StakeOrder& order) {
  const Staker* staker = electorate.find_staker(order.staker);
  if (staker == nullptr) return Reason::unknown_account;
  if (order.nonce != staker->nonce + 1) return Reason::bad_nonce;
  if (order.amount == 0 || order.move > StakeMove::unbond) return Reason::bad_value;
  const u16 number = number_of(electorate, staker);
  const auto held = bonded(electorate, number, order.voter);
  const bool has_room =
      std::cmp_less(std::ranges::count(electorate.backings, number, &Backing::staker), most_backings_of_one);
  if (order.move == StakeMove::unbond) {
    if (held == electorate.backings.end() || held->amount < order.amount) return Reason::insufficient_funds;
    return has_room || held->amount == order.amount ? Reason::ok : Reason::stake_full;
  }
  const Candidate* candidate = electorate.find_candidate(order.voter);
  if (candidate == nullptr || candidate->barred != 0 || electorate.is_accused(order.voter))
    return Reason::not_a_candidate;
  if ((candidate->owner == number) != (order.move == StakeMove::bond)) return Reason::not_allowed;
  if (staker->free < order.amount) return Reason::insufficient_funds;
  return has_room || held != electorate.backings.end() ? Reason::ok : Reason::stake_full;
}

Duration into_period(const Electorate& electorate, Time time) {
  return time - electorate.periods.back().began;
}

Reason screen_one(const Venue& venue, const Electorate& electorate, const SeedShare& share, Time time) {
  const Period& period = electorate.periods.back();
  if (share.period != period.number)
    return share.period < period.number ? Reason::too_late : Reason::too_soon;
  if (period.began == Time{}) return Reason::too_soon;
  if (!period.voters.has(share.voter)) return Reason::not_allowed;
  const Period::Share* known = period.share_of(share.voter);
  const bool commits = into_period(electorate, time) < millis(electorate.parameters.commit_window_ms);
  if (share.step == SeedStep::commit) {
    if (known != nullptr) return Reason::already_done;
    return commits ? Reason::ok : Reason::too_late;
  }
  if (known == nullptr || share.step != SeedStep::reveal || venue.digest(share) != known->commitment)
    return Reason::bad_value;
  if (known->reveal) return Reason::already_done;
  return commits ? Reason::too_soon : Reason::ok;
}

Reason screen_one(const Electorate& electorate, const Misdeed& misdeed, const Place& place) {
  if (misdeed.epoch > place.epoch ||
      misdeed.round >= round_after(Protocol::sumeragi, round_after(Protocol::sumeragi, place.round)))
    return Reason::too_soon;
  if (misdeed.round < electorate.milestones.front().round) return Reason::too_old;
  size_t count = 0;
  for (const Case& one : electorate.cases) {
    if (one.misdeed.voter != misdeed.voter) continue;
    if (++count == most_cases_of_one ||
        (one.misdeed.kind == misdeed.kind && one.misdeed.epoch == misdeed.epoch &&
         (one.penalty != Penalty::cancelled || misdeed.round <= one.misdeed.round)))
      return Reason::already_done;
  }
  return Reason::ok;
}

void apply_one(Electorate& electorate, const StakeOrder& order, const Hash& id, Time time) {
  const u16 number = number_of(electorate, electorate.find_staker(order.staker));
  Staker& staker = electorate.stakers[number];
  staker.nonce = order.nonce;
  staker.last = id;
  if (order.move != StakeMove::unbond) {
    staker.free -= order.amount;
    return back(electorate, number, order.voter, order.amount);
  }
  const auto held = bonded(electorate, number, order.voter);
  if (held->amount -= order.amount; held->amount == 0) electorate.backings.erase(held);
  electorate.backings.push_back(
      {.staker = number, .voter = order.voter, .amount = order.amount, .left = time});
}

void apply_one(Electorate& electorate, const SeedShare& share, const Place& place) {
  auto& shares = electorate.periods.back().shares;
  const auto at = std::ranges::lower_bound(shares, share.voter, {}, &Period::Share::voter);
  if (share.step == SeedStep::commit) {
    shares.insert(at, {.voter = share.voter, .commitment = share.value});
    return;
  }
  at->reveal = share.value;
  const SumeragiParameters& parameters = electorate.parameters;
  if (into_period(electorate, place.time) >=
      millis(parameters.commit_window_ms + parameters.reveal_window_ms))
    at->late = place.height + 1;
}

}  // namespace

Reason screen(const Venue& venue, const Electorate& electorate, const Filing& filing, const Place& place) {
  return std::visit(
      Overloaded{
          [&](const SignedStakeOrder& one) { return screen_one(electorate, one.order); },
          [&](const SignedSeedShare& one) { return screen_one(venue, electorate, one.share, place.time); },
          [&](const Indictment& one) { return screen_one(electorate, one.misdeed, place); },
      },
      filing);
}

bool is_authentic(const Venue& venue, const Filing& filing) {
  return std::visit(Overloaded{
                        [&](const SignedStakeOrder& one) {
                          return venue.verify(one.order.staker, one.order, one.signature);
                        },
                        [&](const SignedSeedShare& one) {
                          return venue.signed_by(one.share.voter, one.share, one.signature);
                        },
                        [&](const Indictment& one) {
                          return read_misdeed(venue, one.misdeed.voter, one.proof) == one.misdeed;
                        },
                    },
                    filing);
}

Hash rivalry_of(const Filing& filing) {
  return std::visit(
      Overloaded{
          [](const SignedStakeOrder& one) { return hash({one.order.staker}); },
          [](const SignedSeedShare& one) { return hash({encode(one.share.voter)}); },
          [](const Indictment& one) { return hash({encode(one.misdeed.voter), encode(one.misdeed.kind)}); },
      },
      filing);
}

void apply(Electorate& electorate, const Venue& venue, const Filing& filing, const Place& place) {
  std::visit(
      Overloaded{
          [&](const SignedStakeOrder& one) {
            apply_one(electorate, one.order, venue.digest(one.order), place.time);
          },
          [&](const SignedSeedShare& one) { apply_one(electorate, one.share, place); },
          [&](const Indictment& one) {
            ++electorate.case_count;
            electorate.cases.push_back({.id = venue.digest(one.misdeed),
                                        .misdeed = one.misdeed,
                                        .recorded = place.height + 1,
                                        .due = place.time + millis(electorate.parameters.slashing_delay_ms)});
          },
      },
      filing);
}

void back(Electorate& electorate, u16 staker, NodeId voter, u64 amount) {
  const auto held = bonded(electorate, staker, voter);
  if (held != electorate.backings.end()) {
    held->amount += amount;
  } else {
    electorate.backings.push_back({.staker = staker, .voter = voter, .amount = amount});
  }
}

}  // namespace sunbook::stake
