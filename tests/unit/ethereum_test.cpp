#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "commitment/lattice_hash.hpp"
#include "core/codec.hpp"
#include "crypto/eip712.hpp"
#include "support/files.hpp"

namespace sunbook::test {
namespace {

using nlohmann::json;

std::string string_in(const json& value) { return value.get<std::string>(); }
EvmAddress address(const json& value) {
  return array_from_hex<EvmAddress>(string_in(value).substr(2)).value();
}

class ChainVectors : public ::testing::Test {
 protected:
  void SetUp() override {
    if (!std::filesystem::exists(outside_file("vectors"))) GTEST_SKIP() << "no " << outside_file("vectors");
  }

  static json read(const std::string& name) {
    return json::parse(read_file(outside_file("vectors/" + name)));
  }
};

TEST_F(ChainVectors, Eip712) {
  const json file = read("eip712_ether_mail.json");
  const json& data = file.at("typed_data");
  const auto type = [&](const std::string& name) {
    std::string members;
    for (const json& member : data.at("types").at(name))
      members += "," + string_in(member.at("type")) + " " + string_in(member.at("name"));
    return name + "(" + members.substr(1) + ")";
  };
  const std::string mail_type = type(string_in(data.at("primaryType"))) + type("Person");
  EXPECT_EQ(mail_type, string_in(file.at("encode_type")));
  EXPECT_EQ(to_hex(keccak({bytes_of(mail_type)})), string_in(file.at("type_hash")));

  const json& mail = data.at("message");
  const auto person = [&](const json& who) {
    return TypedStruct(type("Person"))
        .text(string_in(who.at("name")))
        .address(address(who.at("wallet")))
        .hash();
  };
  const Hash message = TypedStruct(mail_type)
                           .word(person(mail.at("from")))
                           .word(person(mail.at("to")))
                           .text(string_in(mail.at("contents")))
                           .hash();
  EXPECT_EQ(to_hex(message), string_in(file.at("struct_hash")));

  const json& fields = data.at("domain");
  const Hash domain = eip712_domain(string_in(fields.at("name")), string_in(fields.at("version")),
                                    fields.at("chainId").get<u64>(), address(fields.at("verifyingContract")));
  EXPECT_EQ(to_hex(domain), string_in(file.at("domain_separator")));
  const Hash digest = eip712_digest(domain, message);
  EXPECT_EQ(to_hex(digest), string_in(file.at("digest")));

  const Secret secret = keccak({bytes_of(string_in(file.at("secret_key_is_keccak256_of")))});
  const EvmSignature signature = evm_sign(secret, digest);
  EXPECT_EQ(to_hex(signature.rs), string_in(file.at("r")) + string_in(file.at("s")));
  EXPECT_EQ(signature.v, file.at("v").get<u8>());
  EXPECT_EQ(to_hex(evm_address(secret).value()), string_in(file.at("signer")));
  EXPECT_EQ(to_hex(evm_recover(digest, signature).value()), string_in(file.at("signer")));
}

Hash from_base58(std::string_view digits) {
  constexpr std::string_view alphabet = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
  Hash number{};
  for (const char digit : digits) {
    size_t carry = alphabet.find(digit);
    for (size_t i = number.size(); i-- > 0; carry >>= 8U) {
      carry += alphabet.size() * number[i];
      number[i] = static_cast<u8>(carry);
    }
  }
  return number;
}

TEST_F(ChainVectors, TheEmptyLattice) {
  const json file = read("lthash_agave.json");
  const Hash identity = from_base58(string_in(file.at("identity_checksum_base58")));
  LatticeHash set;
  EXPECT_EQ(set.checksum(), identity);
  for (const json& item : file.at("cases")) set.add(bytes_of(string_in(item.at("input"))));
  EXPECT_NE(set.checksum(), identity);
  for (const json& item : file.at("cases")) set.remove(bytes_of(string_in(item.at("input"))));
  EXPECT_EQ(set.checksum(), identity);
}

Hash group_order() {
  return array_from_hex<Hash>("fffffffffffffffffffffffffffffffebaaedce6af48a03bbfd25e8cd0364141").value();
}

TEST(Ethereum, KeccakIsNotSha3AndJoinsItsParts) {
  EXPECT_EQ(to_hex(keccak({})), "c5d2460186f7233c927e7db2dcc703c0e500b653ca82273b7bfad8045d85a470");
  EXPECT_EQ(keccak({bytes_of("ab"), {}, bytes_of("c")}), keccak({bytes_of("abc")}));
}

TEST(Ethereum, OnlySecretsWithinTheGroupHaveAnAddress) {
  EXPECT_FALSE(evm_address({}));
  Secret secret = group_order();
  EXPECT_FALSE(evm_address(secret));
  --secret.back();
  EXPECT_TRUE(evm_address(secret));
}

// The order less s, with the other v, satisfies the same equation.
EvmSignature twin_of(EvmSignature signature) {
  const Hash order = group_order();
  int borrow = 0;
  for (size_t i = order.size(); i-- > 0;) {
    const int difference = order[i] - signature.rs[32 + i] - borrow;
    signature.rs[32 + i] = static_cast<u8>(difference);
    borrow = difference < 0 ? 1 : 0;
  }
  signature.v = signature.v == 27 ? 28 : 27;
  return signature;
}

TEST(Ethereum, ASignatureNamesItsSignerInOneFormOnly) {
  for (u32 seed = 0; seed < 12; ++seed) {
    const Secret secret = hash({encode(seed)});
    const Hash digest = hash({secret});
    const EvmAddress signer = evm_address(secret).value();
    const auto signature = decode<EvmSignature>(encode(evm_sign(secret, digest))).value();
    EXPECT_EQ(evm_recover(digest, signature), signer);
    EXPECT_NE(evm_recover(hash({digest}), signature), signer);
    EXPECT_FALSE(evm_recover(digest, twin_of(signature)));
    EXPECT_NE(evm_recover(digest, {.rs = signature.rs, .v = twin_of(signature).v}), signer);
    for (u32 v = 0; v < 256; ++v) {
      if (v == 27 || v == 28) continue;
      EXPECT_FALSE(evm_recover(digest, {.rs = signature.rs, .v = static_cast<u8>(v)})) << v;
    }
  }
}

TEST(Ethereum, RefusesNumbersOutsideTheGroup) {
  for (const Hash& number : {Hash{}, group_order()}) {
    for (const size_t place : {0U, 32U}) {
      EvmSignature signature = evm_sign({1}, {2});
      std::ranges::copy(number, &signature.rs[place]);
      EXPECT_FALSE(evm_recover({2}, signature));
    }
  }
}

TEST(Ethereum, TypedNumbersAreBigEndianAtFullWidth) {
  Hash word{};
  word[16] = 0x81;
  word[30] = 2;
  word[31] = 3;
  constexpr std::string_view type = "T(uint128 a,uint8 b,bytes c)";
  EXPECT_EQ(TypedStruct(type).number(u128{0x81} << 120U | 0x203U).number(0).bytes({}).hash(),
            keccak({keccak({bytes_of(type)}), word, Hash{}, keccak({})}));
}

}  // namespace
}  // namespace sunbook::test
