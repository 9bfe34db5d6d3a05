#include <gtest/gtest.h>
#include <hwy/targets.h>
#include <sodium/crypto_shorthash_siphash24.h>

#include <nlohmann/json.hpp>

#include "commitment/lattice_hash.hpp"
#include "core/codec.hpp"
#include "core/random.hpp"
#include "crypto/keys.hpp"
#include "crypto/siphash.hpp"
#include "support/files.hpp"

namespace sunbook::test {
namespace {

using nlohmann::json;

std::string text(const json& value) { return value.get<std::string>(); }
Bytes bytes(const json& value) { return from_hex(text(value)).value(); }
Hash bytes32(const json& value) { return array_from_hex<Hash>(text(value)).value(); }

class PublishedVectors : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(outside_file("vectors"))) GTEST_SKIP() << "no " << outside_file("vectors");
  }

  static json read(const std::string& name) {
    return json::parse(read_file(outside_file("vectors/" + name)));
  }
};

TEST_F(PublishedVectors, Blake3) {
  const json file = read("blake3_test_vectors.json");
  const auto key = decode<Hash>(bytes_of(text(file.at("key")))).value();
  ASSERT_FALSE(file.at("cases").empty());
  for (const json& item : file.at("cases")) {
    Bytes input(item.at("input_len").get<size_t>());
    for (size_t i = 0; i < input.size(); ++i) input[i] = static_cast<u8>(i % 251);
    SCOPED_TRACE(input.size());
    const ByteView front = ByteView(input).first(input.size() / 3);
    const ByteView back = ByteView(input).subspan(front.size());
    EXPECT_EQ(to_hex(hash({input})), text(item.at("hash")).substr(0, 64));
    EXPECT_EQ(to_hex(keyed_hash(key, {front, back})), text(item.at("keyed_hash")).substr(0, 64));
    EXPECT_EQ(to_hex(derive(text(file.at("context_string")), {front, back})),
              text(item.at("derive_key")).substr(0, 64));
    Bytes extended(bytes(item.at("hash")).size());
    expand({front, {}, back}, extended);
    EXPECT_EQ(extended, bytes(item.at("hash")));
  }
}

TEST_F(PublishedVectors, SipHash) {
  const json file = read("siphash24.json");
  const auto key = array_from_hex<TagKey>(text(file.at("key"))).value();
  ASSERT_FALSE(file.at("cases").empty());
  for (const json& item : file.at("cases")) {
    const Bytes message = bytes(item.at("message"));
    EXPECT_EQ(encode(siphash(key, message)), bytes(item.at("output")));
    std::vector<Tag> tags(5);
    siphash_many(std::vector(tags.size(), TagJob{&key, message}), tags);
    for (const Tag tag : tags) EXPECT_EQ(encode(tag), bytes(item.at("output")));
  }
}

TEST_F(PublishedVectors, Ed25519) {
  const json file = read("ed25519_rfc8032.json");
  ASSERT_FALSE(file.at("cases").empty());
  for (const json& item : file.at("cases")) {
    const SigningKey key = ed25519().key_from(bytes32(item.at("secret_key")));
    Bytes message = bytes(item.at("message"));
    const Signature signature = ed25519().sign(key, message);
    EXPECT_EQ(key.public_key, bytes32(item.at("public_key")));
    EXPECT_EQ(to_hex(signature), text(item.at("signature")));
    EXPECT_TRUE(ed25519().verify(key.public_key, message, signature));
    message.push_back(0);
    EXPECT_FALSE(ed25519().verify(key.public_key, message, signature));
  }
}

TEST_F(PublishedVectors, X25519) {
  const json file = read("x25519_rfc7748.json");
  ASSERT_FALSE(file.at("scalar_mult").empty());
  for (const json& item : file.at("scalar_mult")) {
    EXPECT_EQ(shared_secret(bytes32(item.at("scalar")), bytes32(item.at("u"))), bytes32(item.at("output")));
  }

  const json& iterated = file.at("iterated");
  Secret scalar = bytes32(iterated.at("start"));
  PublicKey point = scalar;
  const auto step = [&] { point = std::exchange(scalar, shared_secret(scalar, point).value()); };
  step();
  EXPECT_EQ(scalar, bytes32(iterated.at("after_1")));
  for (int i = 1; i < 1000; ++i) step();
  EXPECT_EQ(scalar, bytes32(iterated.at("after_1000")));

  const auto part = [&](const std::string& name) { return bytes32(file.at("diffie_hellman").at(name)); };
  EXPECT_EQ(exchange_public_key(part("alice_secret")), part("alice_public"));
  EXPECT_EQ(exchange_public_key(part("bob_secret")), part("bob_public"));
  EXPECT_EQ(shared_secret(part("alice_secret"), part("bob_public")), part("shared"));
  EXPECT_EQ(shared_secret(part("bob_secret"), part("alice_public")), part("shared"));
}

TEST_F(PublishedVectors, Lattice) {
  const json file = read("lthash_agave.json");
  ASSERT_FALSE(file.at("cases").empty());
  for (const json& item : file.at("cases")) {
    LatticeHash set;
    set.add(bytes_of(text(item.at("input"))));
    size_t place = 0;
    for (const json& element : item.at("first_elements"))
      EXPECT_EQ(set.lattice()[place++], element.get<u16>());
    EXPECT_EQ(set.lattice().back(), item.at("last_element").get<u16>());
    EXPECT_EQ(set.checksum(), bytes32(item.at("checksum")));
  }
}

TEST(Lattice, DependsOnlyOnWhatIsLeft) {
  LatticeHash winding;
  winding.remove(bytes_of("b"));
  for (const std::string_view element : {"c", "b", "a"}) winding.add(bytes_of(element));
  LatticeHash direct;
  direct.add(bytes_of("a"));
  EXPECT_NE(winding.checksum(), direct.checksum());
  direct.add(bytes_of("c"));
  EXPECT_EQ(winding.checksum(), direct.checksum());
}

// The prime 2^255 - 19, whose low byte is 0xed, with another low byte.
PublicKey near_the_prime(u8 low_byte) {
  PublicKey key;
  key.fill(0xff);
  key.front() = low_byte;
  key.back() = 0x7f;
  return key;
}

TEST(X25519, RefusesPointsOfSmallOrder) {
  for (const PublicKey& key :
       {PublicKey{}, PublicKey{1}, near_the_prime(0xec), near_the_prime(0xed), near_the_prime(0xee)}) {
    EXPECT_FALSE(shared_secret(Secret{7}, key)) << to_hex(key);
  }
}

TEST(Ed25519, RefusesASignatureWithTheGroupOrderAdded) {
  const SigningKey key = ed25519().key_from({1});
  Signature signature = ed25519().sign(key, bytes_of("message"));
  const auto order =
      array_from_hex<Hash>("edd3f55c1a631258d69cf7a2def9de1400000000000000000000000000000010").value();
  u32 carry = 0;
  for (size_t i = 0; i < order.size(); ++i, carry >>= 8U) {
    carry += u32{signature[32 + i]} + order[i];
    signature[32 + i] = static_cast<u8>(carry);
  }
  EXPECT_FALSE(ed25519().verify(key.public_key, bytes_of("message"), signature));
}

TEST(Ed25519, RefusesKeysOfSmallOrder) {
  // With the base point as R and 1 as S, the equation holds whenever the key's order divides the hash.
  Signature signature{};
  std::fill_n(signature.begin(), 32, 0x66);
  signature[0] = 0x58;
  signature[32] = 1;
  for (const PublicKey& key : {PublicKey{1}, PublicKey{}, near_the_prime(0xec), near_the_prime(0xee)}) {
    for (u32 message = 0; message < 64; ++message)
      EXPECT_FALSE(ed25519().verify(key, encode(message), signature));
  }
}

// Each message ends where its allocation does, so that a sanitizer sees a read past it.
void expect_libsodiums_tags(const std::vector<size_t>& lengths, Random& random) {
  std::vector<Bytes> buffers(lengths.size());
  std::vector<TagKey> keys(lengths.size());
  std::vector<TagJob> jobs(lengths.size());
  std::vector<Tag> expected(lengths.size());
  for (size_t i = 0; i < lengths.size(); ++i) {
    buffers[i] = Bytes(lengths[i] + random.below(8));
    expand({encode(random.next())}, buffers[i]);
    expand({encode(random.next())}, keys[i]);
    jobs[i] = {.key = &keys[i], .message = ByteView(buffers[i]).last(lengths[i])};
    crypto_shorthash_siphash24(reinterpret_cast<u8*>(&expected[i]), jobs[i].message.data(), lengths[i],
                               keys[i].data());
  }
  std::vector<Tag> tags(lengths.size());
  siphash_many(jobs, tags);
  ASSERT_EQ(tags, expected) << "lengths " << ::testing::PrintToString(lengths);
}

// Every instruction set that this processor has, each as if it were the best.
std::vector<std::int64_t> instruction_sets() {
  std::vector<std::int64_t> sets;
  for (std::int64_t left = hwy::SupportedTargets(); left != 0; left &= left - 1) sets.push_back(left);
  return sets;
}

class VectorCode : public ::testing::TestWithParam<std::int64_t> {
  void SetUp() override { hwy::SetSupportedTargetsForTest(GetParam()); }
  void TearDown() override { hwy::SetSupportedTargetsForTest(0); }
};

TEST_P(VectorCode, SipHashEqualsLibsodiumAtEveryLengthAndBatchSize) {
  Random random(1);
  for (size_t length = 0; length <= 1500 && !HasFailure(); ++length) {
    expect_libsodiums_tags(std::vector<size_t>(3, length), random);
    std::vector<size_t> mixed(length % 71);
    for (size_t& other : mixed)
      other = random.percent(25) ? length : random.below(random.percent(80) ? 80 : 1501);
    expect_libsodiums_tags(mixed, random);
  }
}

TEST_P(VectorCode, TheLatticeOfAnElementIsItsLongHashAtEveryLength) {
  for (size_t length = 0; length <= 1100; ++length) {
    Bytes element(length);
    expand({encode(length)}, element);
    LatticeHash::Lattice expected;
    expand({element}, {reinterpret_cast<u8*>(expected.data()), sizeof expected});
    LatticeHash set;
    set.add(element);
    ASSERT_EQ(set.lattice(), expected) << length;
    set.remove(element);
    ASSERT_EQ(set.lattice(), LatticeHash::Lattice{}) << length;
  }
}

INSTANTIATE_TEST_SUITE_P(On, VectorCode, ::testing::ValuesIn(instruction_sets()), [](const auto& set) {
  return std::string(hwy::TargetName(set.param & -set.param));
});

}  // namespace
}  // namespace sunbook::test
