// Values as bytes and as text.
#include <gtest/gtest.h>

#include "core/decimal.hpp"
#include "hex.hpp"
#include "protocol/packet.hpp"
#include "protocol/peer.hpp"
#include "protocol/state.hpp"

namespace sunbook::test {
namespace {

const Transaction credit{
    .body = {.signer = {2},
             .group = {3},
             .nonce = 4,
             .max_fee = 5,
             .salt = 6,
             .action = Credit{.account = {7}, .asset = {8}, .amount = {u128{1} << 64U | 9}}},
    .signature = filled<Signature>(0xcc)};

// Logs and snapshots on disk, and other people's clients, depend on these bytes.
TEST(FixedBytes, Request) {
  const auto key = filled<TagKey>(1);
  const auto flags = OrderFlags::of(Side::sell, TimeInForce::ioc, true, SelfTrade::cancel_both);
  const Message message = Message::new_order({2}, {3}, flags, {0x100}, {9});
  const Bytes bytes =
      make_request({.session = {0x01020304}, .epoch = 0x0506, .number = {7}}, {&message, 1}, key);
  expect_hex(bytes, "04030201 0605 01 00 0700000000000000  01 55 0200 03000000 00010000 09000000" +
                        to_hex(encode(siphash(key, ByteView(bytes).first(32)))) + repeated("00", 8));
  EXPECT_EQ(Request::parse(bytes).value().message(0), message);
}

// The example in docs/protocol.md.
TEST(FixedBytes, SessionKeys) {
  Secret secret;
  secret.fill(1);
  const auto theirs =
      array_from_hex<PublicKey>("ce8d3ad1ccb633ec7b70c17814a5c76ecd029685050d344745ba05870e587d59");
  const SessionKeys keys =
      derive_session_keys(shared_secret(secret, theirs.value()).value(), exchange_public_key(secret), {}, {});
  EXPECT_EQ(to_hex(keys.request), "4d5ab010973f0675cb5aa185967f39c4");
  EXPECT_EQ(to_hex(keys.response), "0e47181f98c536639db59ab8db18edd7");
}

TEST(FixedBytes, Transaction) {
  expect_hex(encode(credit),
             "01 02000000 0300 0400000000000000 0500000000000000 0600000000000000 "
             "05 07000000 0800 0900000000000000 0100000000000000  00" +
                 repeated("cc", 64));
}

TEST(FixedBytes, BlockHeader) {
  const BlockHeader header{.group = {1},
                           .epoch = {2},
                           .tenure = {3},
                           .height = {4},
                           .time = {5},
                           .phase = Phase::window,
                           .size = 6,
                           .window_size = 7,
                           .previous = filled<Hash>(0xaa),
                           .entries_root = filled<Hash>(0xbb)};
  expect_hex(encode(header), "0100 02000000 03000000 0400000000000000 0500000000000000 02 06000000 07000000" +
                                 repeated("aa", 32) + repeated("bb", 32) + "00");
}

TEST(FixedBytes, Row) {
  const Row row = OrderRow{.session = {1},
                           .id = {2},
                           .book = {3},
                           .flags = {4},
                           .index = 5,
                           .price = {6},
                           .open = {7},
                           .filled = {8},
                           .stamp = {9}};
  expect_hex(encode(row), "06 01000000 02000000 0300 04 05 06000000 07000000 08000000 0900000000000000");
}

template <class T>
void expect_only_the_whole_decodes(const T& value) {
  Bytes bytes = encode(value);
  EXPECT_EQ(bytes.size(), encoded_size(value));
  EXPECT_EQ(encode(decode<T>(bytes).value()), bytes);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(decode<T>(Bytes(bytes.data(), bytes.data() + size))) << size;
  }
  bytes.push_back(0);
  EXPECT_FALSE(decode<T>(bytes));
}

TEST(Codec, RoundTripsAndRefusesEveryOtherLength) {
  const Decision decision{.block = {.ranges = {{.first = {3}}},
                                    .transactions = {credit, {}},
                                    .reports = {{.voter = {1}}},
                                    .failovers = {Failover{.run = 8}}},
                          .certificate = {1, 2}};
  const Chain blocks{std::make_shared<Block>(BlockHeader{}, Bytes{1, 2, 3}), std::make_shared<Block>()};
  expect_only_the_whole_decodes(credit);
  expect_only_the_whole_decodes(Commit{.decision = decision, .blocks = blocks});
  expect_only_the_whole_decodes(Row{BookRow{.id = {1}, .uncross_at = {2}}});
  expect_only_the_whole_decodes(PeerMessage{Frame{.at = {.offset = 3}, .bytes = bytes_of("entries")}});
}

TEST(Codec, RefusesFalseCounts) {
  for (const u32 count : {0U, 2U, 1U << 31U, ~0U}) {
    EXPECT_FALSE(decode<std::vector<u64>>(encode(std::array{count, 1U, 2U}))) << count;
    EXPECT_FALSE(decode<Bytes>(encode(std::array{count, 1U}))) << count;
    EXPECT_FALSE(decode<ByteView>(encode(std::array{count, 1U}))) << count;
  }
}

TEST(Codec, RefusesUnknownChoices) {
  EXPECT_FALSE(decode<std::optional<u8>>(Bytes{2}));
  EXPECT_FALSE(decode<std::optional<u8>>(Bytes{2, 0}));
  EXPECT_FALSE((decode<std::variant<u8, NodeId>>(Bytes{2, 0})));
}

TEST(Codec, AReaderYieldsZerosAfterAFault) {
  const Bytes bytes{1, 2, 3};
  Reader reader(bytes);
  EXPECT_EQ(reader.read<u32>(), 0U);
  EXPECT_EQ(reader.read<u8>(), 0U);
  EXPECT_FALSE(reader.ok());
}

TEST(Codec, ARequestsLengthMustAgreeWithItsCount) {
  for (u8 count = 0; count <= 12; ++count) {
    for (size_t size = 0; size <= request_size(12); ++size) {
      Bytes bytes = encode(RequestHeader{.count = count});
      bytes.resize(size);
      EXPECT_EQ(Request::parse(bytes).has_value(), count >= 1 && count <= 10 && size == 32 + 16U * count);
    }
  }
}

std::string in_units(std::string_view text, u32 decimals) {
  const auto amount =
      parse_decimal(text).and_then([&](Decimal number) { return to_units(number, decimals); });
  return amount ? format_units(*amount, 0) : "refused";
}

TEST(Decimal, IsExactOrRefused) {
  EXPECT_EQ(in_units("12", 3), "12000");
  EXPECT_EQ(in_units("0.25", 2), "25");
  EXPECT_EQ(in_units("01.500", 1), "15");
  EXPECT_EQ(in_units("0.251", 2), "refused");
  const std::string most = "340282366920938463463374607431768211455";
  EXPECT_EQ(in_units(most, 0), most);
  EXPECT_EQ(in_units(most, 1), "refused");
  EXPECT_EQ(in_units("340282366920938463463374607431768211456", 0), "refused");
  for (const char* text : {"", ".", "-1", "+1", "1.2.3", "1,000", "1e3", " 1", "1 ", "0x1"})
    EXPECT_FALSE(parse_decimal(text)) << text;
}

TEST(Decimal, MultipliesAndPrints) {
  const Decimal product = multiply({25, 2}, {15, 1}).value();
  EXPECT_EQ(format_units(to_units(product, 4).value(), 4), "0.3750");
  EXPECT_FALSE(multiply({u128{1} << 64U}, {u128{1} << 64U}));
  EXPECT_EQ(format_units({0}, 2), "0.00");
  EXPECT_EQ(format_units({12'345}, 2), "123.45");
}

TEST(Address, ReadsWhatItPrintsAndNothingElse) {
  for (const char* text : {"127.0.0.1:9000", "0.0.0.0:0", "[::1]:65535", "[2001:db8::7]:1"})
    EXPECT_EQ(Address::parse(text).value().text(), text);
  EXPECT_EQ(Address::parse("127.0.0.1:5"), Address::loopback(5));
  for (const char* text : {"", ":", "127.0.0.1", "127.0.0.1:", "127.0.0.1:65536", "127.0.0.1:-1",
                           "127.0.0.1:1x", "127.0.1:1", "localhost:1", "::1:1", "[::1]", "[127.0.0.1]:1"}) {
    EXPECT_FALSE(Address::parse(text)) << text;
  }
}

}  // namespace
}  // namespace sunbook::test
