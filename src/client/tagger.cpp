#include "client/tagger.hpp"

namespace sunbook::chain {

SigningKey session_signing_key(const Venue& venue, const Secret& secret) {
  return venue.scheme().key_from(derive("sunbook v1 session signing key", {secret}));
}

Anchors Tagger::learn(const EpochKeys& keys) {
  std::vector<HashChain>& chains = epochs_[keys.epoch];
  if (chains.empty()) {
    std::vector<Hash> heads;
    for (const Seat seat : all_seats())
      heads.push_back(
          chain_head(shared_secret(secret_, keys.of[seat.value]).value_or(secret_), key_, keys.epoch, seat));
    chains = HashChain::walk(heads, length_, 1);
  }
  Anchors anchors{.epoch = keys.epoch};
  std::ranges::transform(chains, anchors.of.begin(), &HashChain::anchor);
  return anchors;
}

const TagKey& Tagger::key(const KeyId& id, u32 interval) {
  if (std::exchange(last_, {id, interval}) != std::pair(id, interval))
    last_key_ = committee_tag_key(link(id, interval));
  return last_key_;
}

}  // namespace sunbook::chain
