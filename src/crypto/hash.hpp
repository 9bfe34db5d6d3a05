// BLAKE3.
#pragma once

#include <initializer_list>

#include "core/bytes.hpp"

namespace sunbook {

using Hash = std::array<u8, 32>;

// Each function hashes its parts joined end to end.
using Parts = std::initializer_list<ByteView>;

Hash hash(Parts parts);
Hash keyed_hash(const Hash& key, Parts parts);
// Key derivation mode: hashes under different contexts never collide.
Hash derive(std::string_view context, Parts parts);
// Plain mode, with as much output as `out` holds.
void expand(Parts parts, std::span<u8> out);

}  // namespace sunbook
