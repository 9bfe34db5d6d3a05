#include "crypto/sealed.hpp"

#include <sodium.h>

#include "core/result.hpp"

namespace sunbook {
namespace {

static_assert(sizeof SealedSecret::salt == crypto_pwhash_argon2id_SALTBYTES);
static_assert(sizeof SealedSecret::nonce == crypto_aead_xchacha20poly1305_ietf_NPUBBYTES);
static_assert(sizeof SealedSecret::box == sizeof(Secret) + crypto_aead_xchacha20poly1305_ietf_ABYTES);

struct Cost {
  u32 passes;
  u32 memory_kib;
};
constexpr Cost least{crypto_pwhash_argon2id_OPSLIMIT_MIN, crypto_pwhash_argon2id_MEMLIMIT_MIN / 1024};
constexpr Cost usual{crypto_pwhash_argon2id_OPSLIMIT_MODERATE,
                     crypto_pwhash_argon2id_MEMLIMIT_MODERATE / 1024};
constexpr Cost most{crypto_pwhash_argon2id_OPSLIMIT_SENSITIVE,
                    crypto_pwhash_argon2id_MEMLIMIT_SENSITIVE / 1024};

constexpr std::string_view context = "sunbook v1 sealed secret";

// The costs and the salt all go into the key, so the cipher need not authenticate them.
Secret stretch(std::string_view passphrase, const SealedSecret& sealed) {
  invariant(sodium_init() >= 0);
  Secret key;
  if (crypto_pwhash(key.data(), key.size(), passphrase.empty() ? "" : passphrase.data(), passphrase.size(),
                    sealed.salt.data(), sealed.passes, size_t{sealed.memory_kib} * 1024,
                    crypto_pwhash_ALG_ARGON2ID13) != 0) {
    throw Failure("not enough memory to make a key from the passphrase");
  }
  return key;
}

}  // namespace

SealedSecret seal_secret(const Secret& secret, std::string_view passphrase, Hardness hardness) {
  const Cost cost = hardness == Hardness::test_venue ? least : usual;
  SealedSecret sealed{.passes = cost.passes, .memory_kib = cost.memory_kib};
  std::copy_n(random_secret().begin(), sealed.salt.size(), sealed.salt.begin());
  std::copy_n(random_secret().begin(), sealed.nonce.size(), sealed.nonce.begin());
  Secret key = stretch(passphrase, sealed);
  crypto_aead_xchacha20poly1305_ietf_encrypt(sealed.box.data(), nullptr, secret.data(), secret.size(),
                                             bytes_of(context).data(), context.size(), nullptr,
                                             sealed.nonce.data(), key.data());
  sodium_memzero(key.data(), key.size());
  return sealed;
}

std::optional<Secret> unseal_secret(const SealedSecret& sealed, std::string_view passphrase) {
  if (sealed.passes < least.passes || sealed.passes > most.passes) return std::nullopt;
  if (sealed.memory_kib < least.memory_kib || sealed.memory_kib > most.memory_kib) return std::nullopt;
  Secret key = stretch(passphrase, sealed);
  Secret secret;
  const int fault = crypto_aead_xchacha20poly1305_ietf_decrypt(
      secret.data(), nullptr, nullptr, sealed.box.data(), sealed.box.size(), bytes_of(context).data(),
      context.size(), sealed.nonce.data(), key.data());
  sodium_memzero(key.data(), key.size());
  return fault == 0 ? std::optional(secret) : std::nullopt;
}

}  // namespace sunbook
