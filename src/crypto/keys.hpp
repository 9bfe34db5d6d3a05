// Signatures and key exchange.
#pragma once

#include <functional>

#include "core/interface.hpp"
#include "crypto/aggregate.hpp"
#include "crypto/hash.hpp"

namespace sunbook {

using Secret = std::array<u8, 32>;
using PublicKey = std::array<u8, 32>;
using Signature = std::array<u8, 64>;

// From the operating system's generator.
Secret random_secret();
u64 random_u64();

// A number for one use, which tells nothing of the secret or of the other uses.
u64 draw(const Secret& entropy, std::string_view use);

struct SigningKey {
  Secret seed;
  PublicKey public_key;
};

// An interface, so that a simulation can put a cheap scheme in Ed25519's place.
class SignatureScheme : public Interface {
 public:
  [[nodiscard]] virtual SigningKey key_from(const Secret& seed) const = 0;
  [[nodiscard]] virtual Signature sign(const SigningKey& key, ByteView message) const = 0;
  [[nodiscard]] virtual bool verify(const PublicKey& key, ByteView message,
                                    const Signature& signature) const = 0;

  // What goes with it for votes that are added up.
  [[nodiscard]] virtual const AggregateScheme& aggregates() const { return bls(); }

  // The same verdicts, for a key that is checked often. Any thread may call it.
  using Verifier = std::function<bool(ByteView message, const Signature& signature)>;
  [[nodiscard]] virtual Verifier verifier_for(const PublicKey& key) const {
    return
        [this, key](ByteView message, const Signature& signature) { return verify(key, message, signature); };
  }
};

// Verifies by libsodium's strict rule: canonical encodings only, and no point of small order.
const SignatureScheme& ed25519();

// Whether any Ed25519 secret has this public key.
bool is_signing_key(const PublicKey& key);

// X25519. The exchange fails for a public key of small order.
PublicKey exchange_public_key(const Secret& secret);
std::optional<Secret> shared_secret(const Secret& secret, const PublicKey& other);

}  // namespace sunbook
