#include "crypto/hash.hpp"

#include <llvm-c/blake3.h>

namespace sunbook {
namespace {

void finish(llvm_blake3_hasher& hasher, Parts parts, std::span<u8> out) {
  for (const ByteView part : parts) llvm_blake3_hasher_update(&hasher, part.data(), part.size());
  llvm_blake3_hasher_finalize(&hasher, out.data(), out.size());
}

}  // namespace

void expand(Parts parts, std::span<u8> out) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init(&hasher);
  finish(hasher, parts, out);
}

Hash hash(Parts parts) {
  Hash out;
  expand(parts, out);
  return out;
}

Hash keyed_hash(const Hash& key, Parts parts) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init_keyed(&hasher, key.data());
  Hash out;
  finish(hasher, parts, out);
  return out;
}

Hash derive(std::string_view context, Parts parts) {
  llvm_blake3_hasher hasher;
  llvm_blake3_hasher_init_derive_key_raw(&hasher, context.data(), context.size());
  Hash out;
  finish(hasher, parts, out);
  return out;
}

}  // namespace sunbook
