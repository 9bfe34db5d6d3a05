#include "crypto/keys.hpp"

#include <sodium.h>

#include <mutex>

#include "core/codec.hpp"
#include "core/result.hpp"
#include "crypto/known_key.hpp"

namespace sunbook {
namespace {

void start_sodium() {
  static const bool started = sodium_init() >= 0;
  invariant(started);
}

class Ed25519 final : public SignatureScheme {
 public:
  // libsodium's secret key is the seed followed by the public key.
  static_assert(sizeof(SigningKey) == crypto_sign_SECRETKEYBYTES);

  [[nodiscard]] SigningKey key_from(const Secret& seed) const override {
    PublicKey public_key;
    SigningKey key{};
    crypto_sign_seed_keypair(public_key.data(), reinterpret_cast<u8*>(&key), seed.data());
    return key;
  }

  [[nodiscard]] Signature sign(const SigningKey& key, ByteView message) const override {
    Signature signature;
    crypto_sign_detached(signature.data(), nullptr, message.data(), message.size(),
                         reinterpret_cast<const u8*>(&key));
    return signature;
  }

  [[nodiscard]] bool verify(const PublicKey& key, ByteView message,
                            const Signature& signature) const override {
    return crypto_sign_verify_detached(signature.data(), message.data(), message.size(), key.data()) == 0;
  }

  [[nodiscard]] Verifier verifier_for(const PublicKey& key) const override {
    // Most programs that hold a genesis never check a node's signature.
    struct Lazy {
      std::once_flag made;
      std::optional<KnownKey> known;
    };
    return [this, key, lazy = std::make_shared<Lazy>()](ByteView message, const Signature& signature) {
      std::call_once(lazy->made, [&] { lazy->known.emplace(key); });
      return lazy->known->confirms(message, signature) || verify(key, message, signature);
    };
  }
};

}  // namespace

Secret random_secret() {
  start_sodium();
  Secret secret;
  randombytes_buf(secret.data(), secret.size());
  return secret;
}

u64 draw(const Secret& entropy, std::string_view use) {
  return load<u64>(keyed_hash(entropy, {bytes_of(use)}).data());
}

u64 random_u64() { return load<u64>(random_secret().data()); }

const SignatureScheme& ed25519() {
  start_sodium();
  static const Ed25519 scheme;
  return scheme;
}

bool is_signing_key(const PublicKey& key) { return crypto_core_ed25519_is_valid_point(key.data()) == 1; }

PublicKey exchange_public_key(const Secret& secret) {
  start_sodium();
  PublicKey key;
  crypto_scalarmult_base(key.data(), secret.data());
  return key;
}

std::optional<Secret> shared_secret(const Secret& secret, const PublicKey& other) {
  start_sodium();
  Secret shared;
  if (crypto_scalarmult(shared.data(), secret.data(), other.data()) != 0) return std::nullopt;
  return shared;
}

}  // namespace sunbook
