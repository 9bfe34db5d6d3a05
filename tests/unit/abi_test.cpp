#include <gtest/gtest.h>
#include "ethereum/transaction.hpp"

namespace sunbook {

namespace {

TEST(Abi, OffsetsCountFromTheStartOfTheirOwnTuple) {
  const Bytes encoded =
      Abi().number(7).tuple(Abi().list(Abi().bytes(bytes_of("ab")).bytes({})).address({1})).encoded();
  Abi expected;
  for (const u128 number : {7U, 64U, 64U}) expected.number(number);
  expected.address({1});
  for (const u128 number : {2U, 64U, 128U, 2U}) expected.number(number);
  EXPECT_EQ(encoded, expected.word({'a', 'b'}).number(0).encoded());
  EXPECT_EQ(text_of(AbiView(encoded).tuple(1).list(0).second.bytes(0)), "ab");
  EXPECT_EQ(to_hex(selector_of("transfer(address,uint256)")), "a9059cbb");
}

TEST(Abi, AnAnswerThatDoesNotFitIsRefused) {
  const Bytes words = Abi().number(256).number(32).word({1}).number(u128{1} << 31U).encoded();
  const AbiView view(words);
  EXPECT_THROW(std::ignore = view.number<u8>(0), Failure);
  EXPECT_THROW(std::ignore = view.number<u128>(2), Failure);
  EXPECT_THROW(std::ignore = view.address(2), Failure);
  EXPECT_THROW(std::ignore = view.word(4), Failure);
  EXPECT_THROW(std::ignore = view.list(1), Failure);
  EXPECT_THROW(std::ignore = view.bytes(3), Failure);
}

TEST(Provider, ItsKeyStaysOutOfItsName) {
  const auto provider = ethereum::Provider::parse("https://rpc.example/v3/secret?a=b").value();
  EXPECT_EQ(provider.url.text(), "https://rpc.example:443");
  EXPECT_EQ(provider.target, "/v3/secret?a=b");
  for (const char* text :
       {"", "ws://host:1", "https://host/a b", "https://host/a\r\nHeader: 1", "https://user:word@host:1"})
    EXPECT_FALSE(ethereum::Provider::parse(text)) << text;
}

}  // namespace

}  // namespace sunbook
