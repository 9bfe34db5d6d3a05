#include "ethereum/transaction.hpp"

namespace sunbook::ethereum {

namespace {

constexpr std::array<u8, 1> dynamic_fee_type{2};

ByteView without_zeros(ByteView number) {
  return {std::ranges::find_if(number, [](u8 byte) { return byte != 0; }), number.end()};
}

// A list in Ethereum's recursive length prefix encoding.
class Rlp {
 public:
  Rlp& bytes(ByteView value) {
    items_.append_range(value.size() == 1 && value.front() < 0x80 ? Bytes{value.front()}
                                                                  : prefixed(0x80, value));
    return *this;
  }
  Rlp& number(u128 value) { return bytes(without_zeros(word_of(value))); }
  Rlp& list(const Rlp& value) {
    items_.append_range(value.encoded());
    return *this;
  }
  [[nodiscard]] Bytes encoded() const { return prefixed(0xc0, items_); }

 private:
  static Bytes prefixed(u8 base, ByteView content) {
    constexpr size_t longest_short = 55;
    const Hash length = word_of(content.size());
    const ByteView digits = content.size() > longest_short ? without_zeros(length) : ByteView{};
    Bytes out{static_cast<u8>(base + std::min(content.size(), longest_short) + digits.size())};
    for (const ByteView part : {digits, content}) std::ranges::copy(part, std::back_inserter(out));
    return out;
  }

  Bytes items_;
};

}  // namespace

Bytes sign_transaction(const Secret& secret, const Terms& terms, const Call& call) {
  Rlp fields;
  fields.number(terms.chain_id)
      .number(terms.nonce)
      .number(terms.fees.tip)
      .number(terms.fees.most)
      .number(terms.gas);
  fields.bytes(call.to == EvmAddress{} ? ByteView{} : call.to).number(0).bytes(call.data).list({});
  const auto [rs, v] = evm_sign(secret, keccak({dynamic_fee_type, fields.encoded()}));
  fields.number(v - 27U)
      .bytes(without_zeros(ByteView(rs).first(32)))
      .bytes(without_zeros(ByteView(rs).last(32)));
  Bytes whole = fields.encoded();
  whole.insert(whole.begin(), dynamic_fee_type.front());
  return whole;
}

EvmAddress created_address(const EvmAddress& sender, u64 nonce) {
  const Hash digest = keccak({Rlp().bytes(sender).number(nonce).encoded()});
  return load<EvmAddress>(&digest[digest.size() - sizeof(EvmAddress)]);
}

}  // namespace sunbook::ethereum
