#include "crypto/known_key.hpp"

#include <gtest/gtest.h>
#include <sodium.h>

#include "core/random.hpp"
#include "crypto/field.hpp"

namespace sunbook {
namespace {

using Scalar = std::array<u8, 32>;

TEST(KnownKeys, ConfirmEveryGoodSignatureAndNoChangedOne) {
  Random random(1);
  for (u64 seed = 0; seed < 40; ++seed) {
    const SigningKey key = ed25519().key_from(hash({encode(seed)}));
    const KnownKey known(key.public_key);
    for (u64 round = 0; round < 50; ++round) {
      Bytes message(random.between(1, 100));
      expand({encode(random.next())}, message);
      const Signature signature = ed25519().sign(key, message);
      ASSERT_TRUE(known.confirms(message, signature));

      Signature changed = signature;
      changed[random.below(changed.size())] ^= static_cast<u8>(1U << random.below(8));
      ASSERT_FALSE(known.confirms(message, changed));
      message.back() ^= 1U;
      ASSERT_FALSE(known.confirms(message, signature));
    }
  }
}

TEST(KnownKeys, RefuseAScalarThatIsNotReduced) {
  const SigningKey key = ed25519().key_from({1});
  auto parts = std::bit_cast<std::array<Scalar, 2>>(ed25519().sign(key, bytes_of("vote")));
  Scalar order;
  crypto_core_ed25519_scalar_negate(order.data(), Scalar{1}.data());
  sodium_increment(order.data(), order.size());
  sodium_add(parts[1].data(), order.data(), order.size());
  EXPECT_FALSE(KnownKey(key.public_key).confirms(bytes_of("vote"), std::bit_cast<Signature>(parts)));
}

// The key's owner can make these. They satisfy the equation, and the strict rule refuses them.
TEST(KnownKeys, RefuseTheNeutralPointAsNonceOrKey) {
  const Scalar secret{7};
  const PublicKey neutral{1};
  PublicKey key;
  ASSERT_EQ(crypto_scalarmult_ed25519_base_noclamp(key.data(), secret.data()), 0);
  std::array<u8, 64> digest;
  const Bytes hashed = encode(std::array{neutral, key, Scalar{}});
  crypto_hash_sha512(digest.data(), hashed.data(), hashed.size());
  Scalar s;
  crypto_core_ed25519_scalar_reduce(s.data(), digest.data());
  crypto_core_ed25519_scalar_mul(s.data(), s.data(), secret.data());
  const auto signature = std::bit_cast<Signature>(std::array{neutral, s});
  EXPECT_FALSE(ed25519().verify(key, Scalar{}, signature));
  EXPECT_FALSE(KnownKey(key).confirms(Scalar{}, signature));

  EXPECT_FALSE(KnownKey(neutral).confirms(Scalar{}, std::bit_cast<Signature>(std::array{key, secret})));
}

TEST(Fields, HoldAtTheirLargestLimbsAndAroundTheModulus) {
  using curve::Field;
  constexpr u64 top = (u64{1} << 54U) - 1;
  const Field one{{1}};
  const Field large{{top, top, top, top, top}};
  const Field same = large * one;
  EXPECT_EQ((large * large).encoding(), (same * same).encoding());
  EXPECT_EQ(large.squared().encoding(), (same * same).encoding());
  EXPECT_EQ((large * large.inverse()).encoding(), one.encoding());

  Field::Encoding bytes;
  bytes.fill(0xff);
  bytes.back() = 0x7f;
  for (u8 below = 0; below < 40; ++below) {
    bytes.front() = static_cast<u8>(0xff - below);  // the modulus is 18 below
    EXPECT_EQ(Field::from(bytes).encoding(),
              below > 18 ? bytes : Field::Encoding{static_cast<u8>(18 - below)});
  }
}

}  // namespace
}  // namespace sunbook
