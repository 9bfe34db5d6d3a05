// What a chain asks of its contract: posts above all.
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

// So that a cut takes a few milliseconds at most. The rest wait for the next post.
constexpr size_t most_new_withdrawals = 4096;

bool is_post_due(const State& state) {
  const BridgeState& bridge = state.bridge;
  if (bridge.cuts > 0 && state.posts.find(bridge.cuts)->id == Hash{}) return false;
  const bool has_news = state.withdrawals.rows().upper_bound(bridge.posted) != state.withdrawals.rows().end();
  const Parameters& parameters = state.parameters;
  return state.second - bridge.cut_second >=
         std::min(parameters.checkpoint_seconds, has_news ? parameters.post_seconds : ~u64{0});
}

// The state commit of this same commit then has the debits.
void cut_post(Step& step) {
  State& state = step.state;
  BridgeState& bridge = state.bridge;
  const auto& rows = state.withdrawals.rows();
  for (const auto& [id, withdrawal] : std::ranges::subrange(rows.upper_bound(bridge.posted), rows.end()) |
                                          std::views::take(most_new_withdrawals)) {
    bridge.posted = id;
    if (withdrawal.asset == AssetId{}) continue;
    const Amount amount = withdrawal.payout.amount;
    Funds& funds = step.funds({static_cast<u32>(withdrawal.payout.account)}, withdrawal.asset);
    funds.leaving -= amount;
    funds.withdrawn += amount;
    state.assets[withdrawal.asset.value - 1U].custody -= amount;
  }
  bridge.cut_second = state.second;
  state.posts.edit(++bridge.cuts) = {
      .posted = bridge.posted, .asked = state.last_withdrawal, .events = bridge.events};
}

void align_keys(Step& step) {
  State& state = step.state;
  BridgeState& bridge = state.bridge;
  std::array<OperatorEntry, seats> seated;
  for (const Seat seat : all_seats())
    seated[seat.value] = state.operators[state.holder(seat, state.epoch)].entry;
  const BridgeKeys keys = BridgeKeys::of(seated);
  if (keys == bridge.wanted.keys &&
      (keys == bridge.in_force.keys || bridge.wanted.nonce > bridge.in_force.nonce))
    return;
  bridge.wanted = {.nonce = std::max(bridge.wanted.nonce, bridge.in_force.nonce) + 1, .keys = keys};
  petition(*step.venue.genesis().chain, state, bridge.wanted);
}

}  // namespace

Hash petition(const Founding& founding, State& state, const Instruction& instruction) {
  const Hash id = id_of(founding, instruction);
  if (state.bridge.escaped == 0) {
    std::erase_if(state.bridge.petitions, [&](const Hash& open) {
      return state.petitions.find(open)->instruction.index() == instruction.index() &&
             !std::holds_alternative<TokenListing>(instruction);
    });
    state.bridge.petitions.push_back(id);
  }
  state.petitions.edit(id).instruction = instruction;
  return id;
}

Outcome act(Step& step, const Countersign& countersign) {
  State& state = step.state;
  const Petition* known = state.petitions.find(countersign.id);
  if (known == nullptr) return {Reason::too_old};
  const auto key = evm_recover(countersign.id, countersign.signature);
  if (!key || !state.bridge.heeds(*key)) return {Reason::bad_signature};
  if (std::ranges::contains(known->signatures, *key, &KeySignature::key)) return {Reason::already_done};
  std::vector<KeySignature>& signatures = state.petitions.edit(countersign.id).signatures;
  signatures.insert(std::ranges::upper_bound(signatures, *key, {}, &KeySignature::key),
                    {.key = *key, .signature = countersign.signature});
  return {};
}

void tend_bridge(Step& step) {
  for (u32 owner = 0; owner < step.state.operators.size(); ++owner)
    step.news.signers.insert(Signer::bridge_of(owner));
  if (step.state.bridge.escaped != 0) return;
  align_keys(step);
  if (is_post_due(step.state)) cut_post(step);
}

void forget_posts(State& state, Epoch before) {
  for (const auto& rows = state.posts.rows(); !rows.empty(); state.posts.erase(rows.begin()->first)) {
    const auto& [number, record] = *rows.begin();
    if (number >= state.bridge.anchor || record.commit.epoch >= before) return;
    state.petitions.erase(record.id);
  }
}

}  // namespace sunbook::chain
