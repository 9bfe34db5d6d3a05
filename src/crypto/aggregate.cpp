#include "crypto/aggregate.hpp"

#include <blst.h>
#include <map>
#include <mutex>

namespace sunbook {

namespace {

constexpr std::string_view signature_domain = "BLS_SIG_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";
constexpr std::string_view proof_domain = "BLS_POP_BLS12381G2_XMD:SHA-256_SSWU_RO_POP_";
constexpr size_t most_known_keys = 4096;

// A voter signs a message and then checks its certificate, and this is a sixth of the two.
const blst_p2& point_of(std::string_view domain, ByteView message) {
  thread_local std::pair<std::string_view, Bytes> last;
  thread_local blst_p2 point;
  if (last.first != domain || !std::ranges::equal(last.second, message)) {
    blst_hash_to_g2(&point, message.data(), message.size(), bytes_of(domain).data(), domain.size(), nullptr,
                    0);
    last = {domain, Bytes(std::from_range, message)};
  }
  return point;
}

blst_scalar scalar_of(const VoteSecret& secret) {
  blst_scalar scalar;
  blst_scalar_from_bendian(&scalar, secret.data());
  return scalar;
}

VoteSignature sign_in(std::string_view domain, const VoteSecret& secret, ByteView message) {
  const blst_scalar scalar = scalar_of(secret);
  blst_p2 point;
  blst_sign_pk_in_g1(&point, &point_of(domain, message), &scalar);
  VoteSignature signature;
  blst_p2_compress(signature.data(), &point);
  return signature;
}

class Bls final : public AggregateScheme {
 public:
  [[nodiscard]] VoteSecret secret_from(ByteView seed) const override {
    blst_scalar scalar;
    blst_keygen(&scalar, seed.data(), seed.size(), nullptr, 0);
    VoteSecret secret;
    blst_bendian_from_scalar(secret.data(), &scalar);
    return secret;
  }

  [[nodiscard]] VoteKey key_of(const VoteSecret& secret) const override {
    const blst_scalar scalar = scalar_of(secret);
    blst_p1 point;
    blst_sk_to_pk_in_g1(&point, &scalar);
    VoteKey key;
    blst_p1_compress(key.data(), &point);
    return key;
  }

  [[nodiscard]] VoteSignature sign(const VoteSecret& secret, ByteView message) const override {
    return sign_in(signature_domain, secret, message);
  }

  // Whether the sum is in the group is checked when it is verified.
  [[nodiscard]] std::optional<VoteSignature> join(std::span<const VoteSignature> signatures) const override {
    blst_p2 sum{};
    for (const VoteSignature& one : signatures) {
      blst_p2_affine point;
      if (blst_p2_uncompress(&point, one.data()) != BLST_SUCCESS) return std::nullopt;
      blst_p2_add_or_double_affine(&sum, &sum, &point);
    }
    VoteSignature joined;
    blst_p2_compress(joined.data(), &sum);
    return signatures.empty() ? std::nullopt : std::optional(joined);
  }

  [[nodiscard]] bool verify(std::span<const VoteKey> keys, ByteView message,
                            const VoteSignature& signature) const override {
    return verify_in(signature_domain, keys, message, signature);
  }

  [[nodiscard]] VoteSignature prove(const VoteSecret& secret) const override {
    return sign_in(proof_domain, secret, key_of(secret));
  }

  [[nodiscard]] bool is_proven(const VoteKey& key, const VoteSignature& proof) const override {
    return verify_in(proof_domain, {&key, 1}, key, proof);
  }

 private:
  std::optional<blst_p1_affine> sum_of(std::span<const VoteKey> keys) const {
    const std::scoped_lock lock(mutex_);
    if (known_.size() > most_known_keys) known_.clear();
    blst_p1 sum{};
    for (const VoteKey& key : keys) {
      auto found = known_.find(key);
      if (found == known_.end()) {
        blst_p1_affine point;
        if (blst_p1_uncompress(&point, key.data()) != BLST_SUCCESS || blst_p1_affine_is_inf(&point) ||
            !blst_p1_affine_in_g1(&point))
          return std::nullopt;
        found = known_.emplace(key, point).first;
      }
      blst_p1_add_or_double_affine(&sum, &sum, &found->second);
    }
    if (blst_p1_is_inf(&sum)) return std::nullopt;
    blst_p1_affine point;
    blst_p1_to_affine(&point, &sum);
    return point;
  }

  bool verify_in(std::string_view domain, std::span<const VoteKey> keys, ByteView message,
                 const VoteSignature& signature) const {
    const auto key = sum_of(keys);
    blst_p2_affine signed_point;
    if (!key || blst_p2_uncompress(&signed_point, signature.data()) != BLST_SUCCESS ||
        blst_p2_affine_is_inf(&signed_point) || !blst_p2_affine_in_g2(&signed_point))
      return false;
    blst_p2_affine hashed;
    blst_p2_to_affine(&hashed, &point_of(domain, message));
    const std::array<const blst_p2_affine*, 2> right{&hashed, &signed_point};
    const std::array left{&*key, &BLS12_381_NEG_G1};
    blst_fp12 product;
    blst_miller_loop_n(&product, right.data(), left.data(), left.size());
    blst_final_exp(&product, &product);
    return blst_fp12_is_one(&product);
  }

  mutable std::mutex mutex_;
  mutable std::map<VoteKey, blst_p1_affine> known_;
};

}  // namespace

const AggregateScheme& bls() {
  static const Bls scheme;
  return scheme;
}

}  // namespace sunbook
