#include "core/bytes.hpp"

#include <boost/algorithm/hex.hpp>

namespace sunbook {

std::string to_hex(ByteView bytes) {
  std::string text;
  boost::algorithm::hex_lower(bytes.begin(), bytes.end(), std::back_inserter(text));
  return text;
}

std::optional<Bytes> from_hex(std::string_view text) {
  Bytes bytes;
  try {
    boost::algorithm::unhex(text.begin(), text.end(), std::back_inserter(bytes));
  } catch (const boost::algorithm::hex_decode_error&) {
    return std::nullopt;
  }
  return bytes;
}

}  // namespace sunbook
