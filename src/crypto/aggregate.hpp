// Signatures of one message that add up to one.
#pragma once

#include <optional>
#include <span>
#include "core/bytes.hpp"
#include "core/interface.hpp"

namespace sunbook {

using VoteSecret = std::array<u8, 32>;  // a big-endian scalar
using VoteKey = std::array<u8, 48>;
using VoteSignature = std::array<u8, 96>;

// Any thread may use one.
class AggregateScheme : public Interface {
 public:
  [[nodiscard]] virtual VoteSecret secret_from(ByteView seed) const = 0;
  [[nodiscard]] virtual VoteKey key_of(const VoteSecret& secret) const = 0;
  [[nodiscard]] virtual VoteSignature sign(const VoteSecret& secret, ByteView message) const = 0;
  // Nothing if there is none, or one is malformed.
  [[nodiscard]] virtual std::optional<VoteSignature> join(
      std::span<const VoteSignature> signatures) const = 0;
  // Whether all of them have signed it. Each key must have been proven, or one could cancel the others out.
  [[nodiscard]] virtual bool verify(std::span<const VoteKey> keys, ByteView message,
                                    const VoteSignature& signature) const = 0;

  // That the key's owner has its secret.
  [[nodiscard]] virtual VoteSignature prove(const VoteSecret& secret) const = 0;
  [[nodiscard]] virtual bool is_proven(const VoteKey& key, const VoteSignature& proof) const = 0;
};

// BLS12-381 as Ethereum uses it. A key or a sum of keys at infinity is refused.
const AggregateScheme& bls();

}  // namespace sunbook
