// Integers modulo 2^255 - 19, for public values only: nothing here takes constant time.
#pragma once

#include <tuple>

#include "core/codec.hpp"

namespace sunbook::curve {

// Five limbs of 51 bits. A product's limbs are below 2^52, and a factor's may be up to 2^54, so a sum or
// difference of a few products needs no carry.
struct Field {
  static constexpr u64 mask = (u64{1} << 51U) - 1;
  using Encoding = std::array<u8, 32>;

  std::array<u64, 5> limbs{};

  // Ignores the top bit.
  static Field from(const Encoding& bytes) {
    const auto bits = [&](size_t byte, u32 shift) { return load<u64>(&bytes[byte]) >> shift & mask; };
    return {{bits(0, 0), bits(6, 3), bits(12, 6), bits(19, 1), bits(24, 12)}};
  }

  // The one below the modulus.
  [[nodiscard]] Encoding encoding() const {
    std::array<u64, 5> l = (*this * Field{{1}}).limbs;
    u64 over = 19;
    for (const u64 limb : l) over = (limb + over) >> 51U;
    l[0] += 19 * over;
    for (size_t i = 0; i < 4; ++i) l[i + 1] += l[i] >> 51U;
    for (u64& limb : l) limb &= mask;
    return std::bit_cast<Encoding>(std::array{l[0] | l[1] << 51U, l[1] >> 13U | l[2] << 38U,
                                              l[2] >> 26U | l[3] << 25U, l[3] >> 39U | l[4] << 12U});
  }

  Field operator+(const Field& other) const {
    const auto& [a, b] = std::tie(limbs, other.limbs);
    return {{a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3], a[4] + b[4]}};
  }

  // `other` must be a product. Four times the modulus is added, so that no limb goes below zero.
  Field operator-(const Field& other) const {
    const auto& [a, b] = std::tie(limbs, other.limbs);
    constexpr u64 room = 4 * mask;
    return {{a[0] + (room - 72) - b[0], a[1] + room - b[1], a[2] + room - b[2], a[3] + room - b[3],
             a[4] + room - b[4]}};
  }

  [[gnu::always_inline]] Field operator*(const Field& other) const {
    const auto [a0, a1, a2, a3, a4] = limbs;
    const auto [b0, b1, b2, b3, b4] = other.limbs;
    const auto [c1, c2, c3, c4] = std::array{19 * b1, 19 * b2, 19 * b3, 19 * b4};  // 2^255 is 19
    return carry({wide(a0, b0) + wide(a1, c4) + wide(a2, c3) + wide(a3, c2) + wide(a4, c1),
                  wide(a0, b1) + wide(a1, b0) + wide(a2, c4) + wide(a3, c3) + wide(a4, c2),
                  wide(a0, b2) + wide(a1, b1) + wide(a2, b0) + wide(a3, c4) + wide(a4, c3),
                  wide(a0, b3) + wide(a1, b2) + wide(a2, b1) + wide(a3, b0) + wide(a4, c4),
                  wide(a0, b4) + wide(a1, b3) + wide(a2, b2) + wide(a3, b1) + wide(a4, b0)});
  }

  [[nodiscard]] Field squared(u32 times = 1) const {
    Field x = *this;
    for (; times > 0; --times) {
      const auto [a0, a1, a2, a3, a4] = x.limbs;
      x = carry({wide(a0, a0) + wide(38 * a1, a4) + wide(38 * a2, a3),
                 wide(2 * a0, a1) + wide(38 * a2, a4) + wide(19 * a3, a3),
                 wide(2 * a0, a2) + wide(a1, a1) + wide(38 * a3, a4),
                 wide(2 * a0, a3) + wide(2 * a1, a2) + wide(19 * a4, a4),
                 wide(2 * a0, a4) + wide(2 * a1, a3) + wide(a2, a2)});
    }
    return x;
  }

  // To the power of a number that is `count` ones in binary.
  [[nodiscard]] Field to_the_ones(u32 count) const {
    Field power = *this;
    for (int bit = std::bit_width(count) - 2; bit >= 0; --bit) {
      power = power.squared(count >> (bit + 1)) * power;
      if ((count >> bit & 1U) != 0) power = power.squared() * *this;
    }
    return power;
  }

  // To the power of the modulus less two, which is 32 (2^250 - 1) + 11.
  [[nodiscard]] Field inverse() const { return to_the_ones(250).squared(5) * squared(3) * to_the_ones(2); }

 private:
  static u128 wide(u64 a, u64 b) { return u128{a} * b; }

  [[gnu::always_inline]] static Field carry(std::array<u128, 5> r) {
    r[1] += static_cast<u64>(r[0] >> 51U);
    r[2] += static_cast<u64>(r[1] >> 51U);
    r[3] += static_cast<u64>(r[2] >> 51U);
    r[4] += static_cast<u64>(r[3] >> 51U);
    const auto low = [&](size_t i) { return static_cast<u64>(r[i]) & mask; };
    const u64 first = low(0) + 19 * static_cast<u64>(r[4] >> 51U);
    return {{first & mask, low(1) + (first >> 51U), low(2), low(3), low(4)}};
  }
};

}  // namespace sunbook::curve
