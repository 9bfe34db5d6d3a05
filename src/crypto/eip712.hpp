// EIP-712, the digest of typed data, whose fields a wallet can show before it signs.
#pragma once

#include "crypto/ethereum.hpp"

namespace sunbook {

// The hash of one struct. The caller adds the members in the order in which the type lists them.
class TypedStruct {
 public:
  // Such as "Pay(Payee to,uint64 sum)Payee(address at)": the types referred to follow, sorted by name.
  explicit TypedStruct(std::string_view encoded_type);

  // Unsigned, of any width.
  TypedStruct& number(u128 value);
  TypedStruct& address(const EvmAddress& value);
  // A bytes32, or the hash of a nested struct.
  TypedStruct& word(const Hash& value);
  TypedStruct& bytes(ByteView value);
  TypedStruct& text(std::string_view value);

  [[nodiscard]] Hash hash() const;

 private:
  Bytes words_;
};

Hash eip712_domain(std::string_view name, std::string_view version, u64 chain_id, const EvmAddress& contract);
// What is signed, given the hash of a struct.
Hash eip712_digest(const Hash& domain, const Hash& message);

}  // namespace sunbook
