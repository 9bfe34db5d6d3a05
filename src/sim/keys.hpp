// The keys of simulated venues.
#pragma once

#include "protocol/transaction.hpp"

namespace sunbook::sim {

// Like the signatures below, and they add up byte by byte.
class CheapAggregates final : public AggregateScheme {
 public:
  [[nodiscard]] VoteSecret secret_from(ByteView seed) const override { return hash({seed}); }
  [[nodiscard]] VoteKey key_of(const VoteSecret& secret) const override {
    VoteKey key{};
    std::ranges::copy(secret, key.begin());
    return key;
  }
  [[nodiscard]] VoteSignature sign(const VoteSecret& secret, ByteView message) const override {
    return sum_for(std::vector{key_of(secret)}, message);
  }
  [[nodiscard]] std::optional<VoteSignature> join(std::span<const VoteSignature> signatures) const override {
    VoteSignature sum{};
    for (const VoteSignature& one : signatures)
      std::ranges::transform(sum, one, sum.begin(), std::plus<u8>{});
    return sum;
  }
  [[nodiscard]] bool verify(std::span<const VoteKey> keys, ByteView message,
                            const VoteSignature& signature) const override {
    return !keys.empty() && signature == sum_for(keys, message);
  }
  [[nodiscard]] VoteSignature prove(const VoteSecret& secret) const override { return sign(secret, {}); }
  [[nodiscard]] bool is_proven(const VoteKey& key, const VoteSignature& proof) const override {
    return verify({&key, 1}, {}, proof);
  }

 private:
  // One hash for all the keys, so that a hundred voters can be simulated.
  static VoteSignature sum_for(std::span<const VoteKey> keys, ByteView message) {
    const Hash digest = hash({message});
    VoteSignature sum{};
    for (const VoteKey& key : keys) {
      for (size_t i = 0; i < digest.size(); ++i) sum[i] += static_cast<u8>(key[i] ^ digest[i]);
    }
    return sum;
  }
};

// Anyone can forge these, but a wrong key, message or signature still fails, and they cost one hash.
class CheapSignatures final : public SignatureScheme {
 public:
  [[nodiscard]] SigningKey key_from(const Secret& seed) const override {
    return {.seed = seed, .public_key = hash({seed})};
  }

  [[nodiscard]] Signature sign(const SigningKey& key, ByteView message) const override {
    return signature_of(key.public_key, message);
  }

  [[nodiscard]] bool verify(const PublicKey& key, ByteView message,
                            const Signature& signature) const override {
    return signature == signature_of(key, message);
  }

  [[nodiscard]] const AggregateScheme& aggregates() const override { return aggregates_; }

 private:
  CheapAggregates aggregates_;

  static Signature signature_of(const PublicKey& key, ByteView message) {
    Signature signature;
    expand({key, message}, signature);
    return signature;
  }
};

inline const SignatureScheme& cheap_signatures() {
  static const CheapSignatures scheme;
  return scheme;
}

// The key of an account's owner, or of the admin.
inline SigningKey key_of(AccountId signer, const SignatureScheme& scheme = cheap_signatures()) {
  return scheme.key_from(hash({encode(signer)}));
}

// A chain's first operators have the numbers of their seats.
inline SigningKey operator_key(u32 number, const SignatureScheme& scheme = cheap_signatures()) {
  return scheme.key_from(hash({bytes_of("operator"), encode(number)}));
}

inline SigningKey staker_key(u32 number, const SignatureScheme& scheme = cheap_signatures()) {
  return scheme.key_from(hash({bytes_of("staker"), encode(number)}));
}

inline Secret bridge_key(u32 number) { return hash({bytes_of("bridge"), encode(number)}); }
inline chain::OperatorEntry operator_entry(u32 number, const SignatureScheme& scheme = cheap_signatures()) {
  return {.name = *Name::from("operator-" + std::to_string(number)),
          .identity = operator_key(number, scheme).public_key,
          .bridge_key = evm_address(bridge_key(number)).value(),
          .guardian_key = {0x9a, static_cast<u8>(number)}};
}
inline EvmAddress token_of(AssetId asset) { return {0x70, static_cast<u8>(asset.value)}; }

inline NodeKeys keys_of(NodeId node, const SignatureScheme& scheme = cheap_signatures()) {
  return NodeKeys::from(Secret{static_cast<u8>(node.value + 1)}, scheme);
}

// Noon UTC on day 20,000.
inline constexpr Time start_time = Time{} + seconds(u64{20'000} * 86'400 + 43'200) + tai_minus_utc;

}  // namespace sunbook::sim
