#include "steward/chain_keeper.hpp"

namespace sunbook::chain {

namespace {

constexpr size_t chains_at_a_time = 8;  // as many as one vector holds
constexpr size_t most_verdicts = 2048;  // in an item

}  // namespace

std::optional<Hash> ChainKeeper::head_of(const State& state, const AnchorKey& key, Seat sequencer) const {
  const Session* session = state.sessions.find(key.of);
  const Secret* secret = ring_.secret({key.epoch, sequencer});
  if (session == nullptr || secret == nullptr) return std::nullopt;
  return chain_head(shared_secret(*secret, session->terms.key).value(), session->terms.key, key.epoch,
                    sequencer);
}

std::vector<SeededChain> ChainKeeper::walk(const State& state, u32 interval) {
  chains_.erase(chains_.begin(), chains_.lower_bound({state.epoch, {}, {}}));
  if (std::exchange(epoch_, state.epoch) != state.epoch)
    std::erase_if(parked_, [&](const AnchorKey& key) { return key.epoch < state.epoch; });
  std::vector<std::pair<AnchorKey, Seat>> names;
  std::vector<Hash> heads;
  u32 position = interval;
  for (; !waiting_.empty() && heads.size() < chains_at_a_time; waiting_.pop_front()) {
    const AnchorKey key = waiting_.front();
    const Session* session = state.sessions.find(key.of);
    if (key.epoch < state.epoch || session == nullptr || session->standing == Standing::ended) continue;
    if (std::ranges::any_of(all_seats(), [&](Seat seat) {
          return seat != seat_ && ring_.secret({key.epoch, seat}) == nullptr;
        })) {
      parked_.push_back(key);
      continue;
    }
    if (key.epoch != state.epoch) position = 1;
    for (const Seat seat : all_seats()) {
      if (seat == seat_) continue;
      names.emplace_back(key, seat);
      heads.push_back(head_of(state, key, seat).value());
    }
  }
  std::vector<SeededChain> seeded;
  if (heads.empty()) return seeded;
  for (const auto& [name, chain] : std::views::zip(names, HashChain::walk(heads, length_, position))) {
    const auto& [key, seat] = name;
    bool& good = verdicts_.try_emplace(key, true).first->second;
    good = good && chain.anchor() == state.anchorings.find(key)->anchors[seat.value];
    chains_.insert_or_assign({key.epoch, key.of, seat}, chain);
    seeded.push_back({.of = key, .sequencer = seat, .chain = chain});
  }
  return seeded;
}

JudgeAnchors ChainKeeper::verdicts(const State& state) {
  std::erase_if(verdicts_, [&](const auto& entry) {
    const Anchoring* known = state.anchorings.find(entry.first);
    return known == nullptr || entry.first.epoch < state.epoch || known->confirmed() || known->refuted() ||
           known->good.has(seat_) || known->bad.has(seat_);
  });
  JudgeAnchors needed;
  for (const auto& [key, good] : verdicts_ | std::views::take(most_verdicts))
    (good ? needed.good : needed.bad).push_back(key);
  return needed;
}

std::optional<Disclosure> ChainKeeper::disclose(const State& state, const AnchorKey& key, Seat sequencer,
                                                u32 index) {
  const auto chain = chains_.find({key.epoch, key.of, sequencer});
  const auto link = chain != chains_.end() ? std::optional(chain->second.at(index))
                                           : head_of(state, key, sequencer).transform([&](const Hash& head) {
                                               return hash_back(head, length_ - index);
                                             });
  if (!link) return std::nullopt;
  return Disclosure{.group = key.of.group,
                    .session = key.of.session,
                    .epoch = key.epoch,
                    .sequencer = sequencer,
                    .index = index,
                    .link = *link};
}

}  // namespace sunbook::chain
