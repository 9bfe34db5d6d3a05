// Committee keys: one for each epoch and possible sequencer, held by the other four.
#include "chain/rules.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t holders_needed = 3;

bool is_wanted(const Step& step, const KeyId& id) {
  return id.sequencer.value < seats && id.sequencer != step.seat() &&
         std::ranges::contains(keyed_epochs(step.schedule(), step.at.epoch, step.at.time), id.epoch);
}

// Each member may deal one, and the first that three hold is chosen.
void hold_key(Step& step, const Holding& holding) {
  CommitteeKey& record = step.state.keys.edit(holding.id);
  auto deal = std::ranges::find(record.deals, holding.key, &CommitteeKey::Deal::key);
  if (deal == record.deals.end()) {
    if (record.chosen != 0 || std::ranges::contains(record.deals, step.seat(), &CommitteeKey::Deal::dealer) ||
        !shared_secret(Secret{}, holding.key))
      return;
    deal = record.deals.insert(deal, {.dealer = step.seat(), .key = holding.key});
  }
  deal->holders.add(step.seat());
  for (const Wrap& wrap : holding.wraps) {
    const auto is_passed = [&](const CommitteeKey::Passed& one) {
      return one.from == step.node() && one.wrap.to == wrap.to;
    };
    if (wrap.to.value < step.state.nodes.size() &&
        step.state.nodes[wrap.to.value].identity.role == Role::voter &&
        step.state.nodes[wrap.to.value].identity.seat != holding.id.sequencer &&
        std::ranges::none_of(deal->wraps, is_passed))
      deal->wraps.push_back({.from = step.node(), .wrap = wrap});
  }
  if (record.chosen != 0 || deal->holders.size() < holders_needed) return;
  record.deals = std::vector{std::move(*deal)};
  record.chosen = 1;
}

}  // namespace

Outcome act(Step& step, const HoldKeys& hold) {
  for (const Holding& holding : hold.holdings) {
    if (is_wanted(step, holding.id)) hold_key(step, holding);
  }
  return {};
}

Outcome act(Step& step, const AskKeys& ask) {
  for (const KeyId& id : ask.ids) {
    if (is_wanted(step, id)) step.state.keys.edit(id).asking.add(step.node());
  }
  return {};
}

Outcome act(Step& step, const RevealKeys& reveal) {
  for (const auto& [id, secret] : reveal.secrets) {
    const CommitteeKey* known = step.state.keys.find(id);
    if (id.epoch >= step.at.epoch || known == nullptr || known->chosen == 0 || known->revealed ||
        !is_secret_of(secret, known->deals.front().key))
      continue;
    CommitteeKey& record = step.state.keys.edit(id);
    record.revealed = secret;
    record.deals.front().wraps.clear();
  }
  return {};
}

}  // namespace sunbook::chain
