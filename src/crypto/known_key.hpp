#pragma once

#include <memory>

#include "crypto/keys.hpp"

namespace sunbook {

// Checks Ed25519 signatures of one key several times as fast as libsodium, from a table of the key's
// multiples of about 160 KiB. Voters check the same few keys thousands of times a second.
//
// It only ever says that a signature is good, and only if libsodium would. Anything else is left to
// libsodium.
class KnownKey {
 public:
  explicit KnownKey(const PublicKey& key);
  ~KnownKey();
  KnownKey(const KnownKey&) = delete;
  KnownKey& operator=(const KnownKey&) = delete;

  [[nodiscard]] bool confirms(ByteView message, const Signature& signature) const;

 private:
  class Multiples;

  PublicKey key_;
  std::unique_ptr<const Multiples> multiples_;  // null for a key outside the group of prime order
};

}  // namespace sunbook
