#include "crypto/abi.hpp"

#include <algorithm>
#include "core/codec.hpp"

namespace sunbook {

namespace {

constexpr size_t word_size = sizeof(Hash);

void expect_fit(bool fits) {
  if (!fits) throw Failure("Ethereum's answer does not have the form that the contract gives it");
}

}  // namespace

Hash word_of(u128 value) {
  Hash padded{};
  for (auto byte = padded.rbegin(); value != 0; value >>= 8U) *byte++ = static_cast<u8>(value);
  return padded;
}

Hash word_of(const EvmAddress& value) {
  Hash padded{};
  std::ranges::copy_backward(value, padded.end());
  return padded;
}

Selector selector_of(std::string_view signature) {
  return load<Selector>(keccak({bytes_of(signature)}).data());
}

Abi& Abi::word(const Hash& value) {
  append(head_, value);
  ++values_;
  return *this;
}

Abi& Abi::add_tail(Bytes tail) {
  tails_.emplace_back(head_.size(), std::move(tail));
  return word({});
}

Abi& Abi::bytes(ByteView value) {
  Bytes tail = encode(word_of(value.size()));
  tail.resize(word_size + (value.size() + word_size - 1) / word_size * word_size);
  std::ranges::copy(value, tail.begin() + word_size);
  return add_tail(std::move(tail));
}

Abi& Abi::tuple(const Abi& value) {
  if (!value.tails_.empty()) return add_tail(value.encoded());
  head_.append_range(value.head_);
  ++values_;
  return *this;
}

Abi& Abi::list(const Abi& values) {
  Bytes tail = encode(word_of(values.values_));
  tail.append_range(values.encoded());
  return add_tail(std::move(tail));
}

Bytes Abi::encoded() const {
  Bytes all = head_;
  for (const auto& [place, tail] : tails_) {
    encode_at(&all[place], word_of(all.size()));
    all.append_range(tail);
  }
  return all;
}

Bytes Abi::call(std::string_view signature) const {
  Bytes data = encode(selector_of(signature));
  data.append_range(encoded());
  return data;
}

ByteView AbiView::slice(size_t offset, size_t least) const {
  expect_fit(offset + least <= bytes_.size());
  return bytes_.subspan(offset);
}

Hash AbiView::word(size_t place) const { return load<Hash>(slice(place * word_size, word_size).data()); }

u128 AbiView::bounded(size_t place, u128 most) const {
  const Hash whole = word(place);
  u128 value = 0;
  for (const u8 byte : whole) value = value << 8U | byte;
  expect_fit(value <= most && word_of(value) == whole);
  return value;
}

EvmAddress AbiView::address(size_t place) const {
  const Hash whole = word(place);
  const auto value = load<EvmAddress>(&whole[word_size - sizeof(EvmAddress)]);
  expect_fit(word_of(value) == whole);
  return value;
}

ByteView AbiView::bytes(size_t place) const {
  const AbiView tail = tuple(place);
  const auto size = tail.number<u32>(0);
  return tail.slice(word_size, size).first(size);
}

std::pair<size_t, AbiView> AbiView::list(size_t place) const {
  const AbiView tail = tuple(place);
  const auto count = tail.number<u32>(0);
  return {count, AbiView(tail.slice(word_size, count * word_size))};
}

}  // namespace sunbook
