#pragma once

#include <map>
#include "crypto/hash_chain.hpp"
#include "protocol/inquiry.hpp"

namespace sunbook::chain {

// The key with which a session signs its own items.
SigningKey session_signing_key(const Venue& venue, const Secret& secret);

// A session's hash chains, which give its committee tags.
class Tagger {
 public:
  // `secret` is the session's.
  Tagger(const Genesis& genesis, const Secret& secret)
      : length_(chain_length(genesis)), secret_(secret), key_(exchange_public_key(secret)) {}

  // Walks that epoch's chains, unless it has. That takes a few milliseconds for eight hours.
  Anchors learn(const EpochKeys& keys);
  void forget_before(Epoch epoch) { epochs_.erase(epochs_.begin(), epochs_.lower_bound(epoch)); }
  [[nodiscard]] bool knows(Epoch epoch) const { return epochs_.contains(epoch); }
  [[nodiscard]] u32 length() const { return length_; }

  // These are for an epoch that it knows.
  Hash link(const KeyId& id, u32 index) { return epochs_.at(id.epoch)[id.sequencer.value].at(index); }
  const TagKey& key(const KeyId& id, u32 interval);

 private:
  u32 length_;
  Secret secret_;
  PublicKey key_;
  std::map<Epoch, std::vector<HashChain>> epochs_;
  std::pair<KeyId, u32> last_;
  TagKey last_key_{};
};

}  // namespace sunbook::chain
