#pragma once

#include <gtest/gtest.h>

#include "core/bytes.hpp"

namespace sunbook::test {

inline std::string repeated(std::string_view hex, size_t count) {
  std::string text;
  while (count-- > 0) text += hex;
  return text;
}

template <class Array>
Array filled(u8 byte) {
  Array array;
  array.fill(byte);
  return array;
}

// Spaces part the fields.
inline void expect_hex(ByteView bytes, std::string hex) {
  std::erase(hex, ' ');
  EXPECT_EQ(to_hex(bytes), hex);
}

}  // namespace sunbook::test
