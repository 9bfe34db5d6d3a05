#include "node/http.hpp"

#include <fmt/format.h>

#include "core/bytes.hpp"

namespace sunbook {

std::string percent_encode(std::string_view text) {
  std::string encoded;
  for (const u8 c : bytes_of(text)) encoded += fmt::format("%{:02X}", c);
  return encoded;
}

std::string percent_decode(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    const auto byte =
        text.front() == '%' ? array_from_hex<std::array<u8, 1>>(text.substr(1, 2)) : std::nullopt;
    decoded += byte ? static_cast<char>(byte->front()) : text.front();
    text.remove_prefix(byte ? 3 : 1);
  }
  return decoded;
}

}  // namespace sunbook
