#include <gtest/gtest.h>
#include <nlohmann/json.hpp>
#include "crypto/aggregate.hpp"
#include "support/files.hpp"

namespace sunbook::test {

namespace {

template <class Array>
std::vector<Array> points_in(const nlohmann::json& texts) {
  std::vector<Array> points;
  for (const std::string text : texts) points.push_back(array_from_hex<Array>(text.substr(2)).value());
  return points;
}

template <class Array>
Array point_in(const nlohmann::json& text) {
  return points_in<Array>(nlohmann::json::array({text})).front();
}

TEST(Bls, PassesEthereumsVectors) {
  const auto path = outside_file("vectors/bls12_381_ethereum.json");
  if (!std::filesystem::exists(path)) GTEST_SKIP() << "no " << path;
  const nlohmann::json file = nlohmann::json::parse(read_file(path));
  using Message = std::array<u8, 32>;
  size_t count = 0;
  for (const auto& [name, one] : file.at("sign").items()) {
    const auto secret = point_in<VoteSecret>(one.at("input").at("privkey"));
    if (one.at("output").is_null()) {
      EXPECT_FALSE(bls().is_proven(bls().key_of(secret), bls().prove(secret))) << name;
    } else {
      EXPECT_EQ(bls().sign(secret, point_in<Message>(one.at("input").at("message"))),
                point_in<VoteSignature>(one.at("output")))
          << name;
    }
    ++count;
  }
  for (const auto& [name, one] : file.at("aggregate").items()) {
    const auto expected =
        one.at("output").is_null() ? std::nullopt : std::optional(point_in<VoteSignature>(one.at("output")));
    EXPECT_EQ(bls().join(points_in<VoteSignature>(one.at("input"))), expected) << name;
    ++count;
  }
  for (const auto& [name, one] : file.at("fast_aggregate_verify").items()) {
    const nlohmann::json& input = one.at("input");
    EXPECT_EQ(bls().verify(points_in<VoteKey>(input.at("pubkeys")), point_in<Message>(input.at("message")),
                           point_in<VoteSignature>(input.at("signature"))),
              one.at("output").get<bool>())
        << name;
    ++count;
  }
  EXPECT_EQ(count, 28U);
}

TEST(Bls, AKeyNeedsItsOwnProofAndInfinityIsRefused) {
  const VoteSecret secret = bls().secret_from(Bytes(32, 1));
  const VoteKey key = bls().key_of(secret);
  EXPECT_TRUE(bls().is_proven(key, bls().prove(secret)));
  EXPECT_FALSE(bls().is_proven(key, bls().sign(secret, key))) << "a vote is no proof";
  EXPECT_FALSE(bls().is_proven(bls().key_of(bls().secret_from(Bytes(32, 2))), bls().prove(secret)));
  EXPECT_FALSE(bls().is_proven({0xc0}, {0xc0}));
  VoteKey negated = key;
  negated[0] ^= 0x20U;
  EXPECT_FALSE(bls().verify(std::array{key, negated}, Bytes{1}, {0xc0}));
}

}  // namespace

}  // namespace sunbook::test
