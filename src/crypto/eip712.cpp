#include "crypto/eip712.hpp"

#include "crypto/abi.hpp"

namespace sunbook {

TypedStruct::TypedStruct(std::string_view encoded_type) { text(encoded_type); }

TypedStruct& TypedStruct::number(u128 value) { return word(word_of(value)); }

TypedStruct& TypedStruct::address(const EvmAddress& value) { return word(word_of(value)); }

TypedStruct& TypedStruct::word(const Hash& value) {
  words_.resize(words_.size() + value.size());
  std::ranges::copy_backward(value, words_.end());
  return *this;
}

TypedStruct& TypedStruct::bytes(ByteView value) { return word(keccak({value})); }

TypedStruct& TypedStruct::text(std::string_view value) { return bytes(bytes_of(value)); }

Hash TypedStruct::hash() const { return keccak({words_}); }

Hash eip712_domain(std::string_view name, std::string_view version, u64 chain_id,
                   const EvmAddress& contract) {
  return TypedStruct("EIP712Domain(string name,string version,uint256 chainId,address verifyingContract)")
      .text(name)
      .text(version)
      .number(chain_id)
      .address(contract)
      .hash();
}

Hash eip712_digest(const Hash& domain, const Hash& message) {
  return keccak({bytes_of("\x19\x01"), domain, message});
}

}  // namespace sunbook
