// Ethereum's hash, addresses and signatures.
#pragma once

#include "crypto/keys.hpp"

namespace sunbook {

using EvmAddress = std::array<u8, 20>;

struct EvmSignature {
  std::array<u8, 64> rs{};  // each big-endian
  u8 v{};                   // 27 or 28
  bool operator==(const EvmSignature&) const = default;
};

// "0x" and 40 digits.
std::string evm_address_text(const EvmAddress& address);
std::optional<EvmAddress> parse_evm_address(std::string_view text);

// Keccak-256, whose padding differs from SHA-3's.
Hash keccak(Parts parts);

// Nothing for a secret that is zero, or not below the group's order.
std::optional<EvmAddress> evm_address(const Secret& secret);

// The secret must have an address. The same digest always gets the same signature.
EvmSignature evm_sign(const Secret& secret, const Hash& digest);

// Most signatures yield some address, so the caller must compare it. A high s is refused, because anyone can
// make that twin of a signature.
std::optional<EvmAddress> evm_recover(const Hash& digest, const EvmSignature& signature);

}  // namespace sunbook
