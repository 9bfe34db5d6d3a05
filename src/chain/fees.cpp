// How fees are gathered, and shared an epoch later.
#include "chain/rules.hpp"
#include "core/ratio.hpp"

namespace sunbook::chain {

namespace {

// An operator that has no claim leaves its part in the pool, and so to the insurance fund.
void share_out(Step& step, AssetId asset, Amount amount, std::span<const EpochRecord::Share> shares,
               u64 EpochRecord::Share::* weight) {
  u64 total = 0;
  for (const EpochRecord::Share& share : shares) total += share.*weight;
  for (const EpochRecord::Share& share : shares) {
    const Operator& owner = step.state.operators[share.owner];
    if (share.*weight == 0 || owner.jailed != 0 ||
        (weight == &EpochRecord::Share::blocks && share.forfeits != 0))
      continue;
    step.transfer(last_fee_pool, owner.wallet, asset, {scale(amount.value, share.*weight, total)});
  }
}

}  // namespace

EpochRecord::Share& share_of(Step& step, Epoch epoch, u8 owner) {
  std::vector<EpochRecord::Share>& shares = step.state.epochs.edit(epoch).shares;
  const auto found = std::ranges::find(shares, owner, &EpochRecord::Share::owner);
  return found != shares.end() ? *found : shares.emplace_back(owner);
}

// A group that makes no blocks would only pile them up.
void collect_fees(Step& step) {
  const Parameters& parameters = step.state.parameters;
  for (const GroupId group : step.venue.groups()) {
    if (std::exchange(step.state.groups[group.value].has_blocks, 0) != 0)
      step.direct(group,
                  Collect{.message_fee = parameters.message_fee, .improve_fee = parameters.improve_fee});
  }
}

void distribute_fees(Step& step) {
  State& state = step.state;
  const Parameters& parameters = state.parameters;
  const EpochRecord* record = state.epochs.find(state.last_epoch);
  const bool insures = state.free(insurance_fund) < Amount{parameters.insurance_target};
  for (AssetId asset{1}; state.has_asset(asset); ++asset.value) {
    const Amount pool = state.free(last_fee_pool, asset);
    const Amount insurance{insures ? scale(pool.value, parameters.insurance_share_ppm, million) : 0};
    const Amount sequencing{scale(pool.value, parameters.sequencer_share_ppm, million)};
    if (record != nullptr) {
      share_out(step, asset, sequencing, record->shares, &EpochRecord::Share::blocks);
      share_out(step, asset, pool - insurance - sequencing, record->shares, &EpochRecord::Share::signatures);
    }
    step.transfer(last_fee_pool, insurance_fund, asset, state.free(last_fee_pool, asset));
    step.transfer(fee_pool, last_fee_pool, asset, state.free(fee_pool, asset));
  }
  state.last_epoch = state.epoch;
}

}  // namespace sunbook::chain
