// Solidity's ABI, in which contracts take arguments and give results.
#pragma once

#include <limits>
#include "core/result.hpp"
#include "crypto/ethereum.hpp"

namespace sunbook {

// Right-aligned and big-endian.
Hash word_of(u128 value);
Hash word_of(const EvmAddress& value);

// A tuple, whose values are added in order. Those of a fixed array are added one by one.
class Abi {
 public:
  Abi& word(const Hash& value);
  Abi& number(u128 value) { return word(word_of(value)); }
  Abi& address(const EvmAddress& value) { return word(word_of(value)); }
  Abi& bytes(ByteView value);
  Abi& tuple(const Abi& value);
  // An array of any length, with that tuple's values.
  Abi& list(const Abi& values);

  [[nodiscard]] Bytes encoded() const;
  // Such as "transfer(address,uint256)".
  [[nodiscard]] Bytes call(std::string_view signature) const;

 private:
  Abi& add_tail(Bytes tail);

  Bytes head_;
  std::vector<std::pair<size_t, Bytes>> tails_;  // each with the place of its offset in the head
  size_t values_ = 0;
};

using Selector = std::array<u8, 4>;
Selector selector_of(std::string_view signature);

// Reads a tuple by the places of its head's words. Every call throws Failure if the bytes do not fit.
class AbiView {
 public:
  explicit AbiView(ByteView bytes) : bytes_(bytes) {}

  [[nodiscard]] Hash word(size_t place) const;
  template <class Number = u64>
  [[nodiscard]] Number number(size_t place) const {
    return static_cast<Number>(bounded(place, std::numeric_limits<Number>::max()));
  }
  [[nodiscard]] EvmAddress address(size_t place) const;
  [[nodiscard]] ByteView bytes(size_t place) const;
  // One that holds bytes or a list.
  [[nodiscard]] AbiView tuple(size_t place) const { return AbiView(slice(number<u32>(place))); }
  // Its length, and its values as one tuple.
  [[nodiscard]] std::pair<size_t, AbiView> list(size_t place) const;

 private:
  [[nodiscard]] u128 bounded(size_t place, u128 most) const;
  [[nodiscard]] ByteView slice(size_t offset, size_t least = 0) const;

  ByteView bytes_;
};

}  // namespace sunbook
