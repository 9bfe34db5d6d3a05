#include "steward/key_ring.hpp"

namespace sunbook::chain {

namespace {

Secret mix(Secret a, const Secret& b) {
  std::ranges::transform(a, b, a.begin(), std::bit_xor<u8>{});
  return a;
}

}  // namespace

const Secret* KeyRing::secret(const KeyId& id) const {
  const auto found = chosen_.find(id);
  return found == chosen_.end() ? nullptr : &found->second;
}

// No two wraps share a pad, or a member could work out from those that it can open the one that it must not.
// A wrap needs no tag, since its item is signed and its content must match the public key.
Secret KeyRing::pad(const State& state, const KeyId& id, const PublicKey& key, NodeId from, NodeId to) {
  const NodeId other = from == self_ ? to : from;
  const auto [shared, added] = pairwise_.try_emplace(other);
  if (added)
    shared->second = shared_secret(exchange_, state.nodes[other.value].identity.exchange_key).value();
  return derive("sunbook v1 key wrap",
                {venue_.id(), encode(id), encode(from), encode(to), key, shared->second});
}

// The same after a restart.
Secret KeyRing::own_deal(const KeyId& id) const {
  return canonical(derive("sunbook v1 committee key", {exchange_, venue_.id(), encode(id)}));
}

const Secret* KeyRing::open(const State& state, const KeyId& id, const CommitteeKey::Deal& deal) {
  const std::pair name{id, deal.key};
  if (const auto found = opened_.find(name); found != opened_.end()) return &found->second;
  const auto [tried, is_new] = tried_.try_emplace(name);
  const auto keep = [&](const Secret& secret) {
    return is_secret_of(secret, deal.key) ? &(opened_[name] = secret) : nullptr;
  };
  const Secret* found = is_new && deal.dealer == seat_ ? keep(own_deal(id)) : nullptr;
  for (; found == nullptr && tried->second < deal.wraps.size(); ++tried->second) {
    const auto& [from, wrap] = deal.wraps[tried->second];
    if (wrap.to == self_) found = keep(mix(wrap.box, pad(state, id, deal.key, from, self_)));
  }
  return found;
}

Holding KeyRing::holding(const State& state, const KeyId& id, const Secret& secret,
                         const CommitteeKey::Deal& deal, const NodeSet& asking, const NodeSet& voters) {
  Holding made{.id = id, .key = deal.key};
  NodeSet served;
  NodeSet served_by_this;
  for (const auto& [from, wrap] : deal.wraps) {
    served.add(wrap.to);
    served.add(from);
    if (from == self_) served_by_this.add(wrap.to);
  }
  for (const NodeId to : voters.list()) {
    if (to != self_ && state.nodes[to.value].identity.seat != id.sequencer && !served_by_this.has(to) &&
        (!served.has(to) || asking.has(to)))
      made.wraps.push_back({.to = to, .box = mix(secret, pad(state, id, deal.key, self_, to))});
  }
  return made;
}

void KeyRing::review_key(const State& state, const KeyId& id, const NodeSet& voters, bool in_crew, Time now,
                         Work& work) {
  static const CommitteeKey none;
  const CommitteeKey& record = state.keys.find(id) != nullptr ? *state.keys.find(id) : none;
  bool holds_one = false;
  for (const CommitteeKey::Deal& deal : record.deals) {
    const Secret* secret = open(state, id, deal);
    if (secret == nullptr) continue;
    holds_one = true;
    if (record.chosen != 0 && chosen_.try_emplace(id, *secret).second)
      work.gained.push_back({.id = id, .secret = *secret});
    if (!in_crew) continue;
    Holding held = holding(state, id, *secret, deal, record.asking, voters);
    if (!held.wraps.empty() || (record.chosen == 0 && !deal.holders.has(seat_)))
      work.hold.holdings.push_back(std::move(held));
  }
  if (holds_one) return;
  if (!record.deals.empty() && !record.asking.has(self_) && voters.has(self_)) work.ask.ids.push_back(id);
  const u32 turn = (turns_before(seat_, {}, id.sequencer) + id.epoch.value) % (seats - 1U);
  if (!in_crew || record.chosen != 0 ||
      std::ranges::contains(record.deals, seat_, &CommitteeKey::Deal::dealer) ||
      now < wanted_since_.try_emplace(id, now).first->second + patience_ * turn)
    return;
  const Secret secret = own_deal(id);
  work.hold.holdings.push_back(holding(state, id, secret, {.key = exchange_public_key(secret)}, {}, voters));
}

KeyRing::Work KeyRing::review(const State& state, const Place& place, bool in_crew, Time now) {
  Work work;
  const Schedule schedule(venue_.genesis(), place.plan, place.epoch);
  for (const Epoch epoch : keyed_epochs(schedule, place.epoch, place.time)) {
    const NodeSet voters = serving_voters(state, venue_.genesis(), schedule, epoch);
    for (const Seat seat : all_seats()) {
      if (seat != seat_) review_key(state, {epoch, seat}, voters, in_crew, now, work);
    }
  }
  for (const auto& [id, record] : state.keys.rows()) {
    if (id.epoch >= place.epoch) break;
    const Secret* secret = in_crew && record.chosen != 0 && !record.revealed && id.sequencer != seat_
                               ? open(state, id, record.deals.front())
                               : nullptr;
    if (secret != nullptr) work.reveal.secrets.push_back({.id = id, .secret = *secret});
  }
  const KeyId oldest = state.keys.rows().empty() ? KeyId{} : state.keys.rows().begin()->first;
  opened_.erase(opened_.begin(), opened_.lower_bound({{.epoch = oldest.epoch}, {}}));
  tried_.erase(tried_.begin(), tried_.lower_bound({{.epoch = oldest.epoch}, {}}));
  chosen_.erase(chosen_.begin(), chosen_.lower_bound({.epoch = std::min(oldest.epoch, place.epoch)}));
  wanted_since_.erase(wanted_since_.begin(), wanted_since_.lower_bound({.epoch = place.epoch}));
  return work;
}

}  // namespace sunbook::chain
