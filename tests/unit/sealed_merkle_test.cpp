#include <gtest/gtest.h>

#include "core/codec.hpp"
#include "crypto/merkle.hpp"
#include "crypto/sealed.hpp"

namespace sunbook::test {
namespace {

constexpr Secret secret{1, 2, 3};

TEST(Sealed, OpensOnlyWithItsPassphrase) {
  for (const std::string_view passphrase : {std::string_view(), std::string_view("open\0up", 7)}) {
    const SealedSecret sealed = seal_secret(secret, passphrase, Hardness::test_venue);
    EXPECT_EQ(unseal_secret(decode<SealedSecret>(encode(sealed)).value(), passphrase), secret);
    EXPECT_FALSE(unseal_secret(sealed, "open"));
    const SealedSecret again = seal_secret(secret, passphrase, Hardness::test_venue);
    EXPECT_NE(again.salt, sealed.salt);
    EXPECT_NE(again.nonce, sealed.nonce);
  }
}

TEST(Sealed, IsUsuallyHard) {
  const SealedSecret sealed = seal_secret(secret, "open", Hardness::usual);
  EXPECT_EQ(sealed.passes, 3U);
  EXPECT_EQ(sealed.memory_kib, 256U * 1024);
  EXPECT_EQ(unseal_secret(sealed, "open"), secret);
}

// In the high bytes of the costs, the change asks for gigabytes or for days.
TEST(Sealed, StaysShutWithAnyByteAltered) {
  const Bytes bytes = encode(seal_secret(secret, "open", Hardness::test_venue));
  for (size_t byte = 0; byte < bytes.size(); ++byte) {
    Bytes altered = bytes;
    altered[byte] ^= 0x20U;
    EXPECT_FALSE(unseal_secret(decode<SealedSecret>(altered).value(), "open")) << byte;
  }
  EXPECT_FALSE(unseal_secret({.passes = 0, .memory_kib = 8}, "open"));
  EXPECT_FALSE(unseal_secret({.passes = 1, .memory_kib = 7}, "open"));
}

constexpr std::string_view context = "sunbook v1 test node";

// Neighbours pair off, and an odd one at the end moves up as it is.
Hash root_by_levels(std::vector<Hash> level) {
  while (level.size() > 1) {
    std::vector<Hash> above;
    for (size_t i = 0; i < level.size(); i += 2)
      above.push_back(i + 1 < level.size() ? derive(context, {level[i], level[i + 1]}) : level[i]);
    level = above;
  }
  return level.front();
}

TEST(Merkle, EveryLeafOfEverySmallTreeClimbsToTheRoot) {
  std::vector<Hash> leaves;
  EXPECT_EQ(merkle_root(context, leaves), Hash{});
  while (leaves.size() < 20) {
    leaves.push_back(hash({encode(leaves.size())}));
    const Hash root = merkle_root(context, leaves);
    ASSERT_EQ(root, root_by_levels(leaves));
    for (size_t index = 0; index < leaves.size(); ++index) {
      auto path = merkle_path(context, leaves, index);
      EXPECT_EQ(merkle_climb(context, leaves[index], path), root);
      EXPECT_NE(merkle_climb(context, Hash{}, path), root);
      for (MerkleStep& step : path) {
        step.on_left ^= 1U;
        EXPECT_NE(merkle_climb(context, leaves[index], path), root);
        step.on_left ^= 1U;
      }
    }
  }
}

}  // namespace
}  // namespace sunbook::test
