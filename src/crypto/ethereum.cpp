#include "crypto/ethereum.hpp"

#include <openssl/evp.h>
#include <secp256k1_recovery.h>

#include <memory>

#include <ranges>
#include "core/result.hpp"

namespace sunbook {
namespace {

constexpr u8 first_v = 27;

// For work on secrets, which the random seed blinds. Threads may share it.
const secp256k1_context* secret_context() {
  static const secp256k1_context* const context = [] {
    secp256k1_context* made = secp256k1_context_create(SECP256K1_CONTEXT_NONE);
    invariant(secp256k1_context_randomize(made, random_secret().data()) == 1);
    return made;
  }();
  return context;
}

EvmAddress address_of(const secp256k1_pubkey& key) {
  std::array<u8, 65> point{};  // a format byte, x and y
  size_t size = point.size();
  secp256k1_ec_pubkey_serialize(secp256k1_context_static, point.data(), &size, &key,
                                SECP256K1_EC_UNCOMPRESSED);
  const Hash digest = keccak({ByteView(point).subspan(1)});
  EvmAddress address;
  std::ranges::copy(ByteView(digest).last(address.size()), address.begin());
  return address;
}

}  // namespace

Hash keccak(Parts parts) {
  static const EVP_MD* const method = EVP_MD_fetch(nullptr, "KECCAK-256", nullptr);
  thread_local const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(),
                                                                                   EVP_MD_CTX_free);
  invariant(method != nullptr && state && EVP_DigestInit_ex2(state.get(), method, nullptr) == 1);
  for (const ByteView part : parts) invariant(EVP_DigestUpdate(state.get(), part.data(), part.size()) == 1);
  Hash out;
  invariant(EVP_DigestFinal_ex(state.get(), out.data(), nullptr) == 1);
  return out;
}

std::optional<EvmAddress> evm_address(const Secret& secret) {
  secp256k1_pubkey key;
  if (secp256k1_ec_pubkey_create(secret_context(), &key, secret.data()) != 1) return std::nullopt;
  return address_of(key);
}

EvmSignature evm_sign(const Secret& secret, const Hash& digest) {
  const secp256k1_context* context = secret_context();
  secp256k1_ecdsa_recoverable_signature made;
  invariant(
      secp256k1_ecdsa_sign_recoverable(context, &made, digest.data(), secret.data(), nullptr, nullptr) == 1);
  EvmSignature signature;
  int recovery = 0;
  secp256k1_ecdsa_recoverable_signature_serialize_compact(context, signature.rs.data(), &recovery, &made);
  signature.v = static_cast<u8>(first_v + recovery);
  return signature;
}

std::optional<EvmAddress> evm_recover(const Hash& digest, const EvmSignature& signature) {
  const secp256k1_context* context = secp256k1_context_static;
  const int recovery = signature.v - first_v;
  if (recovery != 0 && recovery != 1) return std::nullopt;
  secp256k1_ecdsa_recoverable_signature parsed;
  if (secp256k1_ecdsa_recoverable_signature_parse_compact(context, &parsed, signature.rs.data(), recovery) !=
      1)
    return std::nullopt;
  secp256k1_ecdsa_signature plain;
  secp256k1_ecdsa_recoverable_signature_convert(context, &plain, &parsed);
  const bool high_s = secp256k1_ecdsa_signature_normalize(context, nullptr, &plain) == 1;
  secp256k1_pubkey key;
  if (high_s || secp256k1_ecdsa_recover(context, &key, &parsed, digest.data()) != 1) return std::nullopt;
  return address_of(key);
}

std::string evm_address_text(const EvmAddress& address) { return "0x" + to_hex(address); }

// Mixed case is a checksum (EIP-55), and the only guard against a mistyped digit.
std::optional<EvmAddress> parse_evm_address(std::string_view text) {
  const auto address = text.starts_with("0x") ? array_from_hex<EvmAddress>(text.substr(2)) : std::nullopt;
  if (!address || text.find_first_of("abcdef") == std::string_view::npos ||
      text.find_first_of("ABCDEF") == std::string_view::npos)
    return address;
  std::string spelling = to_hex(*address);
  const std::string marks = to_hex(keccak({bytes_of(spelling)}));
  for (auto [digit, mark] : std::views::zip(spelling, marks)) {
    if (digit >= 'a' && mark >= '8') digit = static_cast<char>(digit - 'a' + 'A');
  }
  return text.substr(2) == spelling ? address : std::nullopt;
}

}  // namespace sunbook
