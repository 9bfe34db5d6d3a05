// A secret under a passphrase: Argon2id makes the key for XChaCha20-Poly1305.
#pragma once

#include "crypto/keys.hpp"

namespace sunbook {

struct SealedSecret {
  u32 passes{};
  u32 memory_kib{};
  std::array<u8, 16> salt{};
  std::array<u8, 24> nonce{};
  std::array<u8, 48> box{};  // the encrypted secret, then its tag
  bool operator==(const SealedSecret&) const = default;
};

enum class Hardness : u8 {
  usual,       // three passes over 256 MiB
  test_venue,  // next to none, so only for a passphrase of 256 random bits
};

// Both throw a `Failure` if the memory cannot be had.
SealedSecret seal_secret(const Secret& secret, std::string_view passphrase, Hardness hardness);
// Nothing for a wrong passphrase or an altered field. More than four passes or 1 GiB is refused untried.
std::optional<Secret> unseal_secret(const SealedSecret& sealed, std::string_view passphrase);

}  // namespace sunbook
